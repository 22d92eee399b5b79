"""`verify` and `refresh`."""

import textwrap
from argparse import ArgumentParser, Namespace

from daglings.authoring.verification import verify
from daglings.cli.terminal import Command, say
from daglings.errors import DaglingsError
from daglings.workspace import Workspace


def verify_command(parser: ArgumentParser) -> Command:
    parser.add_argument("ids", nargs="*", metavar="ID", help="exercises or lesson numbers; by default, all")
    parser.add_argument(
        "--seeds", type=int, choices=range(1, 101), default=3, metavar="N", help="by default, 3"
    )
    return _verify


def _verify(options: Namespace) -> int:
    course = Workspace.find().course
    exercises = course.select(options.ids) or list(course.exercises.values())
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
