"""Hand-outs: how an instructor makes one, and how a student opens one or a corrected one."""

import contextlib
import json
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path

from daglings.course.archives import zipped
from daglings.course.copies import Changes, hand_out, make_private_folder
from daglings.course.excerpts import for_learners, read_files, write_files
from daglings.course.manifest import CARRIED_COURSE, MANIFEST, Course, Exercise
from daglings.course.starters import write_histories
from daglings.course.workspace import Workspace
from daglings.errors import DaglingsError
from daglings.files import write_atomically

MAX_HANDOUT_BYTES = 500 * 1024 * 1024

ASSIGNMENT_NOTEBOOK = Path("notebooks/assignment.ipynb")

_INTRODUCTION = """\
# Assignment

Start with **Run → Run All Cells**. A panel then appears under each task. Press its **Open** button, edit the file, and
save it. The panel checks each save.

Your answers are the files under `exercises/`. This notebook holds none of your work."""

_SUBMITTING = """\
## Hand in your work

1. Save your files, and press **Make submission.zip** below. In a terminal, `daglings submit` does the same.
2. Hand in `submission.zip`, in the way that your instructor asks. It is in the assignment's top folder. To download it,
   right-click it in JupyterLab's file browser.

If you change an answer later, make the zip again."""


def make_handout(exercises: list[Exercise], target: Path, with_hints: bool) -> None:
    """Make a workspace, as a folder or a zip, that has the graders in it."""
    if target.exists():
        raise DaglingsError(f"{target} exists. Remove it, or name another.")
    for exercise in exercises:
        exercise.require_recorded_starter()
        exercise.require_unsolved(exercise.starter())
    # A student may hand this starter in after the author has changed it.
    histories = {one.id: one.starter_history().including(one.starter()) for one in exercises}
    write_histories(exercises[0].course_root, histories)
    files = for_learners(exercises, with_hints)
    lessons = [Path(name) for name in files if name.startswith("notebooks/") and name.endswith(".ipynb")]
    files[ASSIGNMENT_NOTEBOOK.as_posix()] = _assignment_notebook(exercises, lessons)
    if target.suffix.lower() != ".zip":
        return _make_workspace(target, files)
    with tempfile.TemporaryDirectory() as scratch:
        _make_workspace(Path(scratch, target.stem), files)
        if (
            sum(path.stat().st_size for path in Path(scratch).rglob("*") if path.is_file())
            > MAX_HANDOUT_BYTES
        ):
            raise DaglingsError(
                f"{target} would hold over 500 MB, so students could not open it. "
                "Take the largest files out of the exercises' folders."
            )
        write_atomically(target, zipped(read_files(Path(scratch))))


def _make_workspace(root: Path, files: Mapping[str, bytes]) -> None:
    write_files(root / CARRIED_COURSE, files)
    hand_out(Course(root / CARRIED_COURSE), root)


def is_handout(source: Path) -> bool:
    return source.is_file() or (source / CARRIED_COURSE / MANIFEST).is_file()


def install_handout(source: Path, root: Path) -> Changes:
    """Copy a hand-out's course, from a zip or a folder, into a workspace. The source is not needed afterwards."""
    with _carried_course(source) as course:
        earlier = _exercises_to_replace(course, root)
        make_private_folder(root)
        # Copied beside the old course first, so that a failure leaves the workspace as it was.
        with tempfile.TemporaryDirectory(prefix=CARRIED_COURSE, dir=root) as scratch:
            write_files(Path(scratch, "new"), read_files(course.root))
            if (root / CARRIED_COURSE).exists():
                (root / CARRIED_COURSE).rename(Path(scratch, "old"))
            Path(scratch, "new").rename(root / CARRIED_COURSE)
    changes = hand_out(Course(root / CARRIED_COURSE), root)
    changes.withdrawn = [name for name in earlier if name not in course.exercises]
    return changes


def _exercises_to_replace(course: Course, root: Path) -> list[str]:
    """The ids that the workspace has now. Another assignment would hide them from `list` and `submit`."""
    offered = course.exercises.keys()
    if not (root / MANIFEST).exists():
        return []
    present = Course(root).exercises.keys()
    is_from_handout = (root / CARRIED_COURSE).is_dir()
    if Workspace(root).is_course or not (present <= offered or (is_from_handout and present & offered)):
        raise DaglingsError(
            f"{root} holds other exercises than this hand-out. Name a new folder for it, so that you keep both."
        )
    return list(present)


@contextlib.contextmanager
def _carried_course(source: Path) -> Iterator[Course]:
    if source.is_dir():
        yield Course(source / CARRIED_COURSE)
        return
    with tempfile.TemporaryDirectory() as scratch:
        try:
            with zipfile.ZipFile(source) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > MAX_HANDOUT_BYTES:
                    raise DaglingsError(f"{source} holds over 500 MB. Is it the hand-out?")
                archive.extractall(scratch)
        # RuntimeError is for a password, or an unknown compression.
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise DaglingsError(
                f"Cannot open {source} as a zip ({error}). Download the hand-out again."
            ) from None
        manifests = list(Path(scratch).rglob(f"{CARRIED_COURSE}/{MANIFEST}"))
        if len(manifests) != 1:
            raise DaglingsError(
                f"{source} is not one hand-out. Give the zip that your instructor made with `daglings handout`."
            )
        yield Course(manifests[0].parents[1])


def _task_section(exercise: Exercise) -> str:
    body = exercise.task().partition("\n")[2].strip()
    return f"## {exercise.title()}\n\n{body}"


def _assignment_notebook(exercises: list[Exercise], lessons: list[Path]) -> bytes:
    """`lessons` are the other notebooks in the hand-out."""
    cells = [("markdown", _INTRODUCTION)]
    if links := ", ".join(f"[{path.stem}]({path.name})" for path in lessons):
        cells.append(("markdown", f"Lessons for this assignment: {links}."))
    cells.append(("code", "from daglings.notebook import exercise, submit_button"))
    for exercise in exercises:
        cells += [
            ("markdown", _task_section(exercise)),
            ("code", f'exercise("{exercise.id}", show_task=False)'),
        ]
    cells += [("markdown", _SUBMITTING), ("code", "submit_button()")]
    notebook = {
        "cells": [
            {"cell_type": kind, "id": f"cell-{number}", "metadata": {}, "source": source}
            | ({"outputs": [], "execution_count": None} if kind == "code" else {})
            for number, (kind, source) in enumerate(cells)
        ],
        "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(notebook, indent=1).encode()


def shows_current_task(workspace: Path, exercise: Exercise) -> bool:
    """A corrected hand-out does not replace a notebook that the student edited, so its task may be out of date."""
    try:
        cells = json.loads((workspace / ASSIGNMENT_NOTEBOOK).read_bytes())["cells"]
        return any(_task_section(exercise) in "".join(cell["source"]) for cell in cells)
    except (OSError, ValueError, LookupError):
        return False
