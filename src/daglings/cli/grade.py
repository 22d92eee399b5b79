"""`daglings grade`."""

import statistics
from argparse import ArgumentParser, Namespace
from pathlib import Path

from daglings.classroom.grade import grade_class
from daglings.classroom.marks import ClassMarks
from daglings.cli.options import add_grading_options, chosen_course
from daglings.cli.progress import progress_bar
from daglings.cli.terminal import say
from daglings.display.labels import clip, count
from daglings.display.text import printable

_SHOWN_LINES = 10


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="SRC", help="a folder or a zip of submissions")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where the results go")
    add_grading_options(parser, "all that somebody started")
    parser.add_argument(
        "--gradebook", type=Path, metavar="CSV", help="Canvas's gradebook or Moodle's worksheet, to fill in"
    )
    parser.add_argument("--assignment", metavar="TITLE", help="the assignment's column in Canvas")
    parser.add_argument("--groups", type=Path, metavar="CSV", help="the roster of a group set in Canvas")
    parser.add_argument(
        "--replace", action="store_true", help="forget the downloads that were graded into DIR before"
    )
    parser.add_argument("--seed", help="repeat an earlier grading; by default, a new secret one for each DIR")
    parser.add_argument("--cluster", metavar="ADDRESS", help="run on this Dask scheduler's workers")


def main(options: Namespace) -> int:
    with progress_bar("Grading") as on_progress:
        graded = grade_class(
            options.source,
            options.out,
            chosen_course(options),
            options.exercise,
            gradebook=options.gradebook,
            assignment=options.assignment,
            groups=options.groups,
            seed=options.seed,
            cluster=options.cluster,
            unconfined=options.unconfined,
            replace=options.replace,
            on_progress=on_progress,
        )
    say(printable(_summary(graded, options.out)))
    return 2 if any(case.is_our_fault for case in graded.waiting) else int(bool(graded.waiting))


def _summary(graded: ClassMarks, out: Path) -> str:
    lines = [
        f"Graded {count(len(graded.rows), 'student')} on {count(len(graded.exercises), 'exercise')}: "
        f"ran {count(graded.answers_run, 'answer')}, and reused {graded.answers_reused} from before."
    ]
    if graded.scores:
        lines.append(
            f"The median is {statistics.median(graded.scores):g} of {count(graded.max_score, 'point')}."
        )
    lines.append(f"Protections in force: {', '.join(graded.protections) or 'none'}.")
    blocks = {
        "Notes": graded.notes + [f"{row.student}: {note}" for row in graded.rows for note in row.all_notes],
        "Marks that moved": graded.moved,
        "Waiting for you": [
            f"{clip(case.subject, 300)}: {case.cause.splitlines()[0]}\n    {case.remedy}"
            for case in graded.waiting
        ],
    }
    for heading, block in blocks.items():
        more = [f"… and {len(block) - _SHOWN_LINES} more, in the report."] if block[_SHOWN_LINES:] else []
        lines += ["", heading, *(f"  {line}" for line in block[:_SHOWN_LINES] + more)] if block else []
    return "\n".join([*lines, "", f"The class report is {out / 'index.html'}."])
