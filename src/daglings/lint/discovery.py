"""Finds the DAG files that some paths stand for, and the DAG folder of each."""

import codecs
import functools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from daglings.engine.rendering import python_files
from daglings.errors import DaglingsError
from daglings.inputs import check_request
from daglings.project import absolute, find_dag_folder
from daglings.record import Request


def find_files(paths: Iterable[Path], dag_folder: Path | None = None) -> dict[Path, Path]:
    """Each Python file that Airflow would look at, with its DAG folder."""
    found: dict[Path, Path] = {}
    listed = functools.cache(_listed)
    for path in map(absolute, paths):
        if not path.exists():
            raise DaglingsError(f"{path} does not exist. Check the path.")
        if path.is_file() and path.suffix.lower() != ".py":
            raise DaglingsError(f"{path.name} is not a Python file. Name a DAG's .py file, or a folder.")
        # A project's root stands for its DAG folder, and not for its tests and scripts.
        if dag_folder is None and path.name != "dags" and (path / "dags").is_dir():
            path /= "dags"
        root = (
            absolute(dag_folder) if dag_folder else find_dag_folder(path if path.is_file() else path / "any")
        )
        if not (path.is_relative_to(root) or root.is_relative_to(path)):
            raise DaglingsError(f"{path} is not inside {root}. Give --dags-folder a folder that holds it.")
        if path.is_file() and root.name != "dags" and not (root / ".airflowignore").exists():
            files: Iterable[Path] = [path]
        elif path.is_file():
            files = {path} & listed(root)
        else:
            files = sorted(file for file in listed(root) if file.is_relative_to(path))
        for file in files:
            inner = find_dag_folder(file, top=root)
            found[file] = inner if inner.name == "dags" and not dag_folder else root
    return found


def _listed(root: Path) -> set[Path]:
    request = check_request(Request(dag_file="", files={}, folder=str(root), timeout=120))
    files = set(_own(root, map(Path, python_files(request))))
    for folder in {folder for file in files for folder in file.parents if folder.is_relative_to(root)}:
        _check_first_pattern(folder / ".airflowignore")
    return files


def _check_first_pattern(file: Path) -> None:
    """Airflow takes a byte order mark for a part of the first line."""
    if file.is_file() and re.match(codecs.BOM_UTF8 + rb"[^#\s]", file.read_bytes()):
        raise DaglingsError(
            f"{file} starts with a byte order mark, so its first line matches nothing in Airflow. "
            "Save it as UTF-8, with no byte order mark."
        )


def _own(root: Path, files: Iterable[Path]) -> Iterator[Path]:
    """Leaves out what is in a hidden folder or a virtual environment, and a named pipe, which would never end."""

    @functools.cache
    def is_own(folder: Path) -> bool:
        if folder == root or not folder.is_relative_to(root):
            return True
        return not (folder.name.startswith(".") or (folder / "pyvenv.cfg").exists()) and is_own(folder.parent)

    return (file for file in files if is_own(file.parent) and not file.is_fifo())


def might_define_a_dag(source: str) -> bool:
    """Airflow loads only the files that have these words."""
    text = source.lower()
    return "airflow" in text and ("dag" in text or "asset" in text)
