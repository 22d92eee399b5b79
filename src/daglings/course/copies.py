"""Copying a course into a workspace, without ever overwriting an edit."""

import hashlib
import itertools
import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct, field

from daglings.course import CARRIED_COURSE, SOLUTION_COPY, Course, answer_paths, is_answer_file
from daglings.course.starters import STARTERS_FILE
from daglings.course.state import StateFile, Versioned
from daglings.errors import DaglingsError
from daglings.files import read_text, write_atomically

_HANDED_OUT = ("notebooks", "exercises", "dags")


class CopyRecord(Versioned):
    """Where a workspace was copied from, and what was copied."""

    course: str | None = None
    """The course's folder, if it is not the one that came with Daglings."""
    files: dict[str, str] = field(default_factory=dict)
    """The fingerprint of each file as it was copied."""

    def is_behind(self, course: Course, folders: Iterable[str | Path] = _HANDED_OUT) -> bool:
        """Whether these parts of the course have changed since they were last copied."""
        return any(
            self.files.get(name.as_posix()) != _fingerprint(name, content)
            for name, content in course_files(course, folders).items()
        )

    def is_unchanged(self, root: Path, folder: Path) -> bool:
        """Whether the answer in this folder of the workspace has the files that were copied there."""
        copied = {
            name: fingerprint
            for name, fingerprint in self.files.items()
            if name.startswith(f"{folder.as_posix()}/") and is_answer_file(Path(name))
        }
        return copied == {
            path.relative_to(root).as_posix(): _fingerprint(path, path.read_bytes())
            for path in answer_paths(root / folder)
        }


def copy_record(root: Path) -> StateFile[CopyRecord]:
    remedy = (
        "Your answers are safe. Delete that file, then run `daglings update`. "
        "If your course is in a folder of its own, run `daglings init . --course FOLDER` instead."
    )
    return StateFile(root / ".daglings" / "workspace.json", CopyRecord, remedy)


class Changes(Struct):
    added: list[Path] = []
    replaced: list[Path] = []
    set_aside: dict[Path, Path] = {}
    """Each edited file that has a newer version, and where that version was put."""
    withdrawn: list[str] = []
    """The exercises that a corrected hand-out no longer has."""
    removed: list[Path] = []
    obsolete: list[Path] = []
    """Files that the course no longer has, and that were kept because of an edit."""


def numbered(path: Path) -> Iterator[Path]:
    """The path itself, then name-2, name-3 and so on."""
    yield path
    for number in itertools.count(2):
        yield path.with_stem(f"{path.stem}-{number}")


def make_private_folder(root: Path) -> None:
    """For a new workspace. A folder that already holds something keeps its permissions."""
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not any(root.iterdir()) and root.stat().st_uid == os.getuid():
        root.chmod(0o700)


def hand_out(course: Course, root: Path) -> Changes:
    """Make a workspace, or bring one up to date."""
    if root.resolve() == course.root.resolve():
        raise DaglingsError(f"{root} is the course itself. Name another folder, such as `workspace`.")
    make_private_folder(root)
    changes = Changes()
    with copy_record(root).editing() as record:
        record.course = _location(course, root)
        for name, original in course_files(course).items():
            content = without_outputs(name, original)
            newest, given = _fingerprint(name, content), record.files.get(name.as_posix())
            target = root / name
            theirs = _fingerprint(name, target.read_bytes()) if target.exists() else None
            if theirs is None or (theirs == given != newest and not _is_answer(course, root, name)):
                write_atomically(target, content)
                (changes.replaced if theirs else changes.added).append(name)
            elif newest not in (theirs, given):
                # An update that was interrupted may have put it there already.
                places = numbered(root / "updates" / name)
                aside = next(path for path in places if not path.exists() or path.read_bytes() == content)
                write_atomically(aside, content)
                changes.set_aside[name] = aside.relative_to(root)
            record.files[name.as_posix()] = newest
        _remove_obsolete(course, root, record, changes)
    return changes


def _remove_obsolete(course: Course, root: Path, record: CopyRecord, changes: Changes) -> None:
    """Airflow runs every file in `dags/`, so one that the course has renamed must not stay there."""
    copied = [
        name for name in map(Path, record.files) if name.is_relative_to("dags") and (root / name).is_file()
    ]
    # An edited file may still import the old file beside it.
    edited_folders = {
        name.parent
        for name in copied
        if _fingerprint(name, (root / name).read_bytes()) != record.files[name.as_posix()]
    }
    for name in copied:
        # Where the whole folder is gone, the workspace has changed to another course.
        if (course.root / name).exists() or not (course.root / name.parent).is_dir():
            continue
        if name.parent in edited_folders:
            changes.obsolete.append(name)
        else:
            (root / name).unlink()
            del record.files[name.as_posix()]
            changes.removed.append(name)


def _is_answer(course: Course, root: Path, name: Path) -> bool:
    """A record may list an answer as copied: one that was written in a clone, and taken for the starter."""
    exercise = course.exercise_at(name)
    if not (exercise and is_answer_file(name) and (history := exercise.starter_history()).current):
        return False
    return not history.has_file(name.relative_to(exercise.path).as_posix(), read_text(root / name))


def _location(course: Course, root: Path) -> str | None:
    if course.root.resolve() == Course.bundled().root.resolve():
        return None
    # A hand-out is moved to other machines, so its course is recorded by a relative path.
    is_carried = course.root.resolve() == root.resolve() / CARRIED_COURSE
    return CARRIED_COURSE if is_carried else str(course.root.resolve())


def course_files(course: Course, folders: Iterable[str | Path] = _HANDED_OUT) -> dict[Path, bytes]:
    """The files in these folders of the course, with each recorded starter in place of any answer."""
    files = {}
    # An exercise's id may start as the name of a solution's copy does.
    exercise_folders = {one.path for one in course.exercises.values()}
    for folder in folders:
        for path in sorted((course.root / folder).rglob("*")):
            name = path.relative_to(course.root)
            parents = (one.name for one in name.parents if one not in exercise_folders)
            is_ignored = any(part.startswith((".", "__pycache__", SOLUTION_COPY)) for part in parents)
            if path.is_file() and not is_ignored and name != STARTERS_FILE:
                files[name] = path.read_bytes()
        for exercise in course.exercises.values():
            if exercise.path.is_relative_to(folder) and (starter := exercise.starter_history().current):
                for path in answer_paths(course.root / exercise.path):
                    files.pop(path.relative_to(course.root), None)
                files |= {exercise.path / name: text.encode() for name, text in starter.items()}
    return files


def without_outputs(name: Path, content: bytes) -> bytes:
    if name.suffix != ".ipynb":
        return content
    # Stored outputs are for reading on a git host. They would give away what a cell is about to show.
    try:
        notebook = json.loads(content)
        for cell in notebook["cells"]:
            if cell["cell_type"] == "code":
                cell.update(outputs=[], execution_count=None)
    except (ValueError, LookupError, TypeError) as error:
        raise DaglingsError(
            f"The course's {name} is not a valid notebook ({error}). Restore it from git or from another copy."
        ) from None
    return json.dumps(notebook, indent=1, ensure_ascii=False).encode()


def _fingerprint(name: Path, content: bytes) -> str:
    if name.suffix == ".ipynb":
        try:
            # Running a notebook changes its outputs and metadata, and leaves an empty cell at the end.
            sources = ["".join(cell["source"]) for cell in json.loads(content)["cells"]]
            content = json.dumps([source for source in sources if source.strip()]).encode()
        except (ValueError, LookupError, TypeError):
            pass  # Damaged, so it counts as edited and is kept.
    return hashlib.sha256(content).hexdigest()
