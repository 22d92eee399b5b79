"""`daglings check`."""

import os
import textwrap
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from daglings import answers
from daglings.cli.options import current_workspace
from daglings.cli.terminal import mention_cold_start, say, say_json
from daglings.course import Exercise
from daglings.course.workspace import Workspace
from daglings.display.progress import tally
from daglings.display.text import result_text
from daglings.results import Result


def add_arguments(parser: ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group()
    which.add_argument(
        "ids",
        nargs="*",
        default=[],
        metavar="ID",
        help="exercises or lesson numbers; by default, the next exercise",
    )
    which.add_argument("--all", action="store_true", help="every exercise")
    parser.add_argument("--causes", action="store_true", help="show an exam's findings and causes too")
    parser.add_argument("--json", action="store_true", help="print only JSON")


def main(options: Namespace) -> int:
    workspace = current_workspace()
    exercises = workspace.course.select(options.ids)
    if not exercises:
        default = None if options.all else workspace.exercise_at(Path.cwd()) or workspace.next_exercise()
        exercises = [default] if default else list(workspace.course.exercises.values())
    mention_cold_start()
    results = []
    if len(exercises) == 1 and not options.json:
        results.append(check_and_report(workspace, exercises[0], options.causes))
    else:
        for result in _results(workspace, exercises, options.causes):
            results.append(result)
            if not options.json:
                say(result_text(result))
    if options.json:
        say_json(results)
    elif len(results) > 1:
        passed = {result.id for result in results if result.status == "passed"}
        say(f"\n{tally(exercises, passed).words()}.")
    named = workspace.course.select([name for name in options.ids if not name.isdecimal()])
    return _exit_code(results, {one.id for one in exercises if one.is_optional and one not in named})


def _exit_code(results: list[Result], optional: set[str]) -> int:
    """An optional exercise counts once it has been started, or if there is no other."""
    counted = [one for one in results if one.id not in optional or one.status != "not_started"] or results
    statuses = {one.status for one in counted}
    return 2 if "error" in statuses else int(bool(statuses - {"passed"}))


def _results(workspace: Workspace, exercises: list[Exercise], wants_causes: bool) -> Iterator[Result]:
    if len(exercises) == 1:
        yield answers.check(workspace, exercises[0], wants_causes=wants_causes)
        return
    from multiprocessing.pool import ThreadPool

    def check(exercise: Exercise) -> Result:
        # When several exercises are checked, untouched starters are not run.
        if workspace.standing(exercise).status == "not_started" and not workspace.is_course:
            return answers.not_started(exercise)
        return answers.check(workspace, exercise, wants_causes=wants_causes)

    # After Ctrl-C, Python would wait for a ThreadPoolExecutor's threads, and they would store their verdicts.
    with ThreadPool() as pool:
        yield from pool.imap(check, exercises)


def check_and_report(workspace: Workspace, exercise: Exercise, wants_causes: bool = False) -> Result:
    printed = ""

    def print_heading(heading: str) -> None:
        nonlocal printed
        printed = f"{heading}\n"
        say(heading)

    result = answers.check(workspace, exercise, on_verdict=print_heading, wants_causes=wants_causes)
    say(result_text(result).removeprefix(printed))
    if result.status == "passed" and (debrief := exercise.guide().debrief):
        say("\n" + textwrap.indent(debrief.strip(), "  "))
    elif result.status in ("failed", "not_started"):
        task = os.path.relpath(workspace.folder(exercise) / "README.md")
        say(f"\nThe instructions are in {task}. For a hint: `daglings hint {exercise.id}`")
    return result
