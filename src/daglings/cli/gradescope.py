"""`daglings gradescope`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from daglings.classroom.gradescope.export import export
from daglings.cli.options import add_grading_options, chosen_course
from daglings.cli.progress import progress_bar
from daglings.cli.terminal import say
from daglings.display.labels import count


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("target", type=Path, metavar="ZIP", help="the file to make, such as autograder.zip")
    add_grading_options(parser, "all")


def main(options: Namespace) -> int:
    exercises = chosen_course(options).select_or_all(options.exercise)
    with progress_bar("Checking the solutions") as on_progress:
        export(exercises, options.target, options.unconfined, on_progress)
    say(f"Upload {options.target} to Gradescope. It grades {count(len(exercises), 'exercise')}.")
    return 0
