"""`new`, `verify`, `handout` and `refresh`."""

import os
import textwrap
from argparse import ArgumentParser, Namespace
from pathlib import Path

from daglings.authoring.verification import verify
from daglings.cli.setting_up import add_course_option, chosen_course
from daglings.cli.terminal import Command, say
from daglings.course import nearest_root
from daglings.display.marks import count
from daglings.errors import DaglingsError
from daglings.workspace import Workspace


def new_command(parser: ArgumentParser) -> Command:
    parser.add_argument("id", help="the new exercise's id, such as late_report")
    parser.add_argument(
        "--lesson", help="its lesson's number, or a new folder such as 02_dates; by default, the last"
    )
    add_course_option(parser)
    return _new


def _new(options: Namespace) -> int:
    from daglings.authoring.scaffolding import scaffold

    root = options.course or nearest_root(Path.cwd()) or Path.cwd()
    for path in scaffold(root, options.id, options.lesson):
        say(f"Made {os.path.relpath(path)}")
    say(f"\nIt works as it stands. Make it yours, then run `daglings verify {options.id}` in {root}.")
    return 0


def handout_command(parser: ArgumentParser) -> Command:
    parser.add_argument("target", type=Path, metavar="OUT", help="a new folder, or a file ending in .zip")
    parser.add_argument("ids", nargs="*", metavar="ID", help="exercises or lesson numbers; by default, all")
    parser.add_argument("--no-hints", action="store_true", help="leave the hints out too")
    add_course_option(parser)
    return _handout


def _handout(options: Namespace) -> int:
    from daglings.workspace.excerpts import make_handout

    exercises = chosen_course(options).select_or_all(options.ids)
    make_handout(exercises, options.target, with_hints=not options.no_hints)
    say(f"{options.target} holds {count(len(exercises), 'exercise')}, with graders and without solutions.")
    return 0


def verify_command(parser: ArgumentParser) -> Command:
    parser.add_argument("ids", nargs="*", metavar="ID", help="exercises or lesson numbers; by default, all")
    parser.add_argument(
        "--seeds", type=int, choices=range(1, 101), default=3, metavar="N", help="by default, 3"
    )
    add_course_option(parser)
    return _verify


def _verify(options: Namespace) -> int:
    exercises = chosen_course(options).select_or_all(options.ids)
    faulty = 0
    for exercise, graded, problems in verify(exercises, options.seeds):
        faulty += bool(problems)
        say(f"{'✗' if problems else '✓'} {exercise.id} · {graded} answers graded")
        for problem in problems:
            say(textwrap.indent(problem, "    "))
    say(f"\n{len(exercises) - faulty} of {len(exercises)} exercises are sound.")
    return int(faulty > 0)


def refresh_command(parser: ArgumentParser) -> Command:
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help="how notebooks' names start, such as 03; by default, all"
    )
    return _refresh


def _refresh(options: Namespace) -> int:
    from daglings.authoring.outputs import refresh

    workspace = Workspace.find()
    if workspace.course.root != workspace.root:
        raise DaglingsError("`refresh` is for a course's own folder, and this is a learner's workspace.")
    notebooks = sorted((workspace.root / "notebooks").glob("*.ipynb"))
    chosen = [path for path in notebooks if path.name.startswith(tuple(options.names or [""]))]
    if not chosen:
        raise DaglingsError(f"No notebook matches. There are: {', '.join(path.stem for path in notebooks)}.")
    for path in chosen:
        refresh(workspace.course, path)
        say(f"✓ {path.name}")
    return 0
