"""What the explanation adds to a check: `.venv/bin/python benchmarks/feedback.py [--every N] [ID]...`.

Each answer is graded on a warm engine, for its verdict alone and then as `check` does it. The first `check` finds
none of the course's own answers graded yet, and the second finds them all. The table also has how many times the
first one graded one of those answers, usually on one case. Other work on the machine does not change that number.
"""

import argparse
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from timing import PAUSE

from daglings import grading
from daglings.authoring.mutation import mutants_of
from daglings.course import Course, Exercise
from daglings.engine.client import engine_pid
from daglings.engine.home import scratch_folder
from daglings.grading.report import GraderRequest
from daglings.grading.runner import run_grader

MUTANTS_TRIED = 5


def measure(work: Callable[[], object]) -> float:
    time.sleep(PAUSE)
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def stored_reports() -> list[Path]:
    return [path for path in Path(scratch_folder(engine_pid() or 0)).glob("report-*") if not path.suffix]


def answers(exercise: Exercise) -> Iterator[tuple[str, dict[str, str]]]:
    solution, starter, main = exercise.solution(), exercise.starter(), exercise.main_file
    yield "passing", solution
    # An untouched starter gets no explanation.
    yield "starter, edited", starter | {main: f"{starter[main]}\n# A comment.\n"}
    yield "wrong variant", exercise.edited(solution, exercise.guide().wrong[0].edits)
    for mutant in mutants_of(exercise)[:MUTANTS_TRIED]:
        if grading.check(exercise, mutant.files, stop_early=True).status == "failed":
            yield "unknown mistake", mutant.files
            break


def failing(exercises: list[Exercise]) -> None:
    rows = defaultdict(list)
    grading.check(exercises[0], exercises[0].solution())
    for exercise in exercises:
        for label, files in answers(exercise):
            verdict = measure(
                partial(run_grader, exercise, GraderRequest(grader=str(exercise.grader), files=files))
            )
            for report in stored_reports():
                report.unlink()
            first, again = (measure(partial(grading.check, exercise, files)) / verdict for _ in range(2))
            rows[label].append((first, again, len(stored_reports()), verdict, exercise.id))
    print("A check, in times the verdict alone. Each pair is the median, and the most.\n")
    print("| Answer | Count | Verdict | First | Again | Other answers graded | Over twice | Worst |")
    print("|---|---|---|---|---|---|---|---|")
    for label, found in rows.items():
        *columns, verdicts, _ = zip(*found, strict=True)
        pairs = " | ".join(f"{statistics.median(column):.1f}, {max(column):.1f}" for column in columns)
        seconds, over = statistics.median(verdicts), sum(first > 2 for first in columns[0])
        print(f"| {label} | {len(found)} | {seconds:.2f} s | {pairs} | {over} | {max(found)[-1]} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="exercises' ids; by default a sample")
    parser.add_argument("--every", type=int, default=9, help="take every Nth exercise for the sample")
    options = parser.parse_args()
    exercises = Course.bundled().exercises
    chosen = [exercises[name] for name in options.names]
    failing(chosen or list(exercises.values())[:: options.every])


if __name__ == "__main__":
    main()
