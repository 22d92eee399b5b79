"""Finds the Airflow project that a DAG file belongs to: its DAG folder, its root and its plugins."""

import os
from pathlib import Path

from daglings.errors import DaglingsError
from daglings.files import read_text
from daglings.record import Inputs, Request

FILE_SECONDS = 60
MOST_SECONDS = 86_400


def find_dag_folder(file: Path, top: Path | None = None) -> Path:
    """The nearest folder upward that is named `dags`, or else the file's own. `top` ends the search."""
    folders = (folder for folder in file.parents if top is None or top in folder.parents)
    return next((folder for folder in folders if folder.name == "dags"), file.parent)


def find_plugins(dag_folder: Path) -> Path | None:
    """`plugins/` in the project's root. A DAG folder with another name than `dags` may hold its own."""
    places = [dag_folder.parent] if dag_folder.name == "dags" else [dag_folder, dag_folder.parent]
    return next((place / "plugins" for place in places if (place / "plugins").is_dir()), None)


def absolute(path: Path) -> Path:
    """Without `..`. Links are kept, since `dags` is often a link to a folder with another name."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def request_for(file: Path, inputs: Inputs, dag_folder: Path | None = None) -> Request:
    """A request to run a file where it lies, in its project."""
    file = absolute(file)
    source = read_text(file)
    if file.suffix.lower() != ".py":
        raise DaglingsError(f"{file.name} is not a Python file. Name the DAG's .py file.")
    folder = absolute(dag_folder) if dag_folder else find_dag_folder(file)
    holder = next((one for one in file.parents if folder.is_dir() and one.samefile(folder)), None)
    if holder is None:
        raise DaglingsError(
            f"{file} is not inside {folder}. Give --dags-folder a folder that holds the file."
        )
    name, plugins = str(file.relative_to(holder)), find_plugins(folder)
    return Request(
        dag_file=name,
        files={name: source},
        folder=str(folder),
        plugins=str(plugins) if plugins else None,
        inputs=inputs,
        timeout=FILE_SECONDS,
        timeout_per_task=True,
        hide_secrets=True,
    )
