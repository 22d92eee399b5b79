"""Checks a learner's answers, once or on every save, and packs them for handing in."""

import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from daglings import grading
from daglings.course import Course, Exercise, answer_paths
from daglings.course.workspace import Workspace
from daglings.display.labels import count, result_heading, state_label
from daglings.errors import DaglingsError
from daglings.results import Result

_CHANGED = (
    "This exercise has changed since your copy was made, and these checks are for its new task. "
    "`daglings update` gets the new version, and keeps your edits."
)
_HIDDEN = (
    "This is an exam, so findings and causes are hidden. To see them, press the panel's Show causes button, "
    "or run `daglings check {id} --causes`."
)


def check(
    workspace: Workspace,
    exercise: Exercise,
    on_verdict: Callable[[str], None] = lambda heading: None,
    *,
    wants_causes: bool = False,
) -> Result:
    """If the answer fails, `on_verdict` gets the result's heading before the cause is looked for.

    An exam's result has no findings, unless the learner `wants_causes`.
    """
    if wants_causes or not exercise.is_exam:
        return _check(workspace, exercise, on_verdict, wants_cause=True)
    result = _check(workspace, exercise, lambda heading: None, wants_cause=False)
    # Every failure gets the note, so that the note does not show whether a cause was found.
    if result.status == "failed" or (result.status == "passed" and result.findings):
        result = replace(result, message=f"{result.message}\n{_HIDDEN.format(id=exercise.id)}".strip())
    return replace(result, findings=[])


def _check(
    workspace: Workspace, exercise: Exercise, on_verdict: Callable[[str], None], wants_cause: bool
) -> Result:
    try:
        answer = workspace.answer(exercise)
    except DaglingsError as error:
        return Result(id=exercise.id, status="failed", message=str(error))

    def announce(verdict: Result) -> None:
        if not workspace.is_untouched(exercise, answer, workspace.copied()):
            on_verdict(result_heading(verdict))

    result = grading.check(exercise, answer, wants_cause=wants_cause, on_verdict=announce)
    if result.status == "missing":
        advice = (
            "It is new in the course, and `daglings update` adds it."
            if workspace.is_new(exercise)
            else f"`daglings reset {exercise.id}` restores it."
        )
        return replace(result, message=f"{exercise.path / exercise.main_file} is missing. {advice}")
    if result.status == "failed":
        copied = workspace.copied()
        if not workspace.is_course and copied.is_behind(workspace.course, [exercise.path]):
            result = replace(result, message=_CHANGED)
        if workspace.is_untouched(exercise, answer, copied):
            result = replace(result, status="not_started", score=0)
    if result.status != "error":
        workspace.record(exercise, answer, result.status)
    return result


def saved_exercises(
    workspace: Workspace, stop: threading.Event | None = None, on_ready: Callable[[], None] = lambda: None
) -> Iterator[Exercise]:
    """Yield an exercise each time that one of its answer's files is saved, added, moved or deleted."""
    from watchfiles import watch

    known = {one: _answer_files(workspace, one) for one in workspace.course.exercises.values()}
    options: dict[str, Any] = {"debounce": 400, "step": 40, "rust_timeout": 200, "yield_on_timeout": True}
    for turn, changes in enumerate(watch(workspace.root / "exercises", stop_event=stop, **options)):
        if turn == 0:
            on_ready()
        changed = {Path(name) for _, name in changes}
        # A folder that is moved is reported alone, without its files.
        for exercise in [one for one in known if _is_affected(workspace.folder(one), changed)]:
            before, now = known[exercise], _answer_files(workspace, exercise)
            known[exercise] = now
            if now is None or now != before or now & changed:
                yield exercise


def _is_affected(folder: Path, changed: set[Path]) -> bool:
    return any(path.is_relative_to(folder) or folder.is_relative_to(path) for path in changed)


def _answer_files(workspace: Workspace, exercise: Exercise) -> set[Path] | None:
    try:
        return set(answer_paths(workspace.folder(exercise)))
    except DaglingsError:
        # Checking it will say what is wrong with the folder.
        return None


def not_started(exercise: Exercise) -> Result:
    """The result of an untouched starter, without running it."""
    return replace(grading.check(exercise, {}), status="not_started")


class PackedAnswers(NamedTuple):
    path: Path
    summary: str
    lines: list[str]
    """Each exercise that was packed, with its status, and each that was left out for a missing file."""
    note: str
    """Why the statuses are not known, if they are not."""


def submit(workspace: Workspace, names: Sequence[str] = (), target: Path | None = None) -> PackedAnswers:
    """Pack the named exercises, or all that are started, into one zip."""
    # Slow to import, and a check does not need it.
    from daglings.course.archives import pack

    note = ""
    try:
        course, standings = workspace.course, workspace.standings()
    except DaglingsError as error:
        note = f"{error} Your answers were still packed."
        course, standings = Course(workspace.root), workspace.standings_from_files()
    started = [name for name, one in standings.items() if one.status not in ("not_started", "missing")]
    if not (exercises := course.select(list(names) or started)):
        raise DaglingsError("You have not changed any exercise yet. Save your answers, then submit again.")
    target = target or workspace.root / "submission.zip"
    pack(workspace, exercises, target)
    labels = {exercise.id: state_label(standings[exercise.id].state) for exercise in exercises}
    lines = [f"{found.sign} {name} · {'packed' if note else found.words}" for name, found in labels.items()]
    lines += [
        f"? {name} · left out, since {course.exercises[name].main_file} is missing"
        for name, standing in standings.items()
        if standing.status == "missing" and not names
    ]
    return PackedAnswers(target, f"Packed {count(len(exercises), 'answer')}", lines, note)
