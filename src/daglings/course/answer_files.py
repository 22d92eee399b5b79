"""Which files in an exercise's folder make up an answer."""

import os
from pathlib import Path, PurePath

from daglings.errors import DaglingsError
from daglings.files import read_text
from daglings.record import PACKAGE_RECIPE

SOLUTION_COPY = "solution"
MAX_ANSWER_FILES = 100
# An answer goes to the engine in one message, as JSON.
MAX_ANSWER_MB = 50
ANSWER_SUFFIXES = {".py", ".sh", ".bash", ".sql", ".yaml", ".yml", ".json", ".txt", ".csv", ".j2", ".html"}


def is_answer_file(path: PurePath) -> bool:
    # Not every TOML file: a solution's folder also holds its guide.
    return path.suffix in ANSWER_SUFFIXES or path.name == PACKAGE_RECIPE


def answer_paths(folder: Path) -> list[Path]:
    """The files in an exercise's folder that make up an answer. Links are not followed."""
    paths: list[Path] = []
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = [name for name in subfolders if not name.startswith((".", "__", SOLUTION_COPY))]
        found = (Path(parent, name) for name in names if not name.startswith("."))
        paths += [path for path in found if is_answer_file(path) and not path.is_symlink()]
        if len(paths) > MAX_ANSWER_FILES:
            raise DaglingsError(
                f"{folder} holds over {MAX_ANSWER_FILES} files. Move out what is not your answer."
            )
    return sorted(path for path in paths if path.is_file())


def read_answer(folder: Path) -> dict[str, str]:
    files, size = {}, 0
    for path in answer_paths(folder):
        text = files[path.relative_to(folder).as_posix()] = read_text(path)
        if (size := size + len(text.encode())) > MAX_ANSWER_MB * 1024 * 1024:
            raise DaglingsError(f"{folder} holds over {MAX_ANSWER_MB} MB. Move out what is not your answer.")
    return files
