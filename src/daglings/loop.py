"""The learner's loop: check an answer in a workspace, once or on every save, and remember the verdict."""

import threading
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from daglings import grading
from daglings.course import Exercise, answer_paths
from daglings.errors import DaglingsError
from daglings.results import Result
from daglings.workspace import Workspace


def check(workspace: Workspace, exercise: Exercise) -> Result:
    try:
        answer = workspace.answer(exercise)
    except DaglingsError as error:
        return Result(id=exercise.id, status="failed", message=str(error))
    result = grading.check(exercise, answer)
    if result.status == "missing":
        advice = (
            f"{exercise.path / exercise.main_file} is missing. `daglings reset {exercise.id}` brings it back."
        )
        return replace(result, message=advice)
    if result.status == "failed" and answer == workspace.starter(exercise):
        result = replace(result, status="not_started", score=0)
    if result.status != "error":
        workspace.record(exercise, answer, result.status)
    return result


def saved_exercises(workspace: Workspace, stop: threading.Event | None = None) -> Iterator[Exercise]:
    """Yield an exercise each time that one of its answer's files is saved."""
    from watchfiles import watch

    for changes in watch(workspace.root / "exercises", debounce=400, step=40, stop_event=stop):
        paths = {Path(name) for _, name in changes}
        for exercise in {found for path in paths if (found := workspace.exercise_at(path))}:
            if paths.intersection(answer_paths(workspace.folder(exercise))):
                yield exercise


def not_started(exercise: Exercise) -> Result:
    """The result of an untouched starter, without running it."""
    return replace(grading.check(exercise, {}), status="not_started")
