"""The commands that read and change a workspace without running anything."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Callable

from daglings.cli.terminal import Command, say, say_json, warn
from daglings.course import MANIFEST, Exercise
from daglings.display.marks import mark
from daglings.workspace import Workspace


def current_workspace() -> Workspace:
    workspace = Workspace.find()
    if (workspace.root / "workspace" / MANIFEST).exists():
        warn(
            "Note: this is the course's own folder. For your work from `daglings lab`, first `cd workspace`."
        )
    return workspace


def list_command(parser: ArgumentParser) -> Command:
    parser.add_argument("--json", action="store_true", help="print only JSON")
    return _list


def _list(options: Namespace) -> int:
    workspace = current_workspace()
    course, standings = workspace.course, workspace.standings()
    if options.json:
        say_json(
            [
                {"id": name, "lesson": one.lesson_number, "title": one.title(), "path": one.path.as_posix()}
                | {"status": standings[name].status, "stale": standings[name].stale}
                for name, one in course.exercises.items()
            ]
        )
        return 0
    width = max(map(len, course.exercises), default=0)
    for lesson in course.lessons:
        say(f"{lesson.number}. {lesson.title}")
        for name in lesson.exercises:
            state = standings[name].state
            remark = "" if state in ("passed", "not_started") else f" ({mark(state).words})"
            say(f"  {mark(state).sign} {name:<{width}}  {course.exercises[name].title()}{remark}")
    left = [name for name, standing in standings.items() if standing.status != "passed"]
    say(f"\n{len(standings) - len(left)} of {len(standings)} passed." + (f" Next: {left[0]}" if left else ""))
    return 0


def _about_an_exercise(act: Callable[[Workspace, Exercise], None]) -> Callable[[ArgumentParser], Command]:
    def run(options: Namespace) -> int:
        workspace = current_workspace()
        act(workspace, workspace.course.exercise(options.id))
        return 0

    def declare(parser: ArgumentParser) -> Command:
        parser.add_argument("id", help="the exercise")
        return run

    return declare


@_about_an_exercise
def hint_command(workspace: Workspace, exercise: Exercise) -> None:
    hints, total = workspace.take_hint(exercise), len(exercise.guide().hints)
    for number, hint in enumerate(hints, start=1):
        say(f"Hint {number} of {total}: {hint.strip()}\n")
    if len(hints) == total:
        further = f" `daglings solution {exercise.id}` shows the answer." if exercise.solution() else ""
        say(f"There are no more hints.{further}")


@_about_an_exercise
def solution_command(workspace: Workspace, exercise: Exercise) -> None:
    folder = workspace.copy_solution(exercise)
    for name, text in exercise.solution().items():
        say(f"── {name}\n{text}")
    say(f"A copy is in {os.path.relpath(folder)}. Your own answer is unchanged.")


@_about_an_exercise
def reset_command(workspace: Workspace, exercise: Exercise) -> None:
    backup = workspace.reset(exercise)
    kept = f" Your answer is kept in {os.path.relpath(backup)}." if backup else ""
    say(f"{exercise.id} is back at its start.{kept}")
