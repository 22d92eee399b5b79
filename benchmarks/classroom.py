"""Times `daglings grade` on generated classes, against one cold plain grader for each submission.

    .venv/bin/python benchmarks/classroom.py

Every timing starts with no engine running, and no two submissions are the same.
"""

import argparse
import contextlib
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

import psutil
from timing import COURSE, DAGLINGS, engine_processes, megabytes, plain_grader, scratch_folder

from daglings import engine
from daglings.classroom.sample import generate_class
from daglings.engine.limits import CORES
from daglings.engine.processes import family

EXERCISE = COURSE.exercise("announce_file")
# Reading the memory of a dozen processes takes CPU from the grading.
SAMPLE_SECONDS = 5


def time_grade(folder: Path, out: Path) -> tuple[float, float]:
    """The seconds, and the most megabytes that the command and the engine held together."""
    engine.stop()
    arguments = [DAGLINGS, "grade", folder, "--out", out, "--seed=benchmark", f"--exercise={EXERCISE.id}"]
    peak, start = 0.0, time.perf_counter()
    with subprocess.Popen([*arguments, "--unconfined"], stdout=subprocess.DEVNULL) as command:
        process = psutil.Process(command.pid)
        while command.returncode is None:
            peak = max(peak, megabytes([*family(process), *engine_processes()]))
            with contextlib.suppress(subprocess.TimeoutExpired):
                command.wait(SAMPLE_SECONDS)
    if command.returncode:
        sys.exit("`daglings grade` failed, so its time means nothing.")
    return time.perf_counter() - start, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, nargs="+", default=[30, 300], help="the classes' sizes")
    parser.add_argument("--plain", type=int, default=5, help="how many submissions the plain grader gets")
    options = parser.parse_args()
    timings = {}
    with scratch_folder() as scratch:
        for size in options.students:
            folder, out = scratch / f"class-{size}", scratch / f"results-{size}"
            generate_class(folder, [EXERCISE], size, all_different=True)
            timings[size] = time_grade(folder, out)
        engine.stop()
        # The plain grader must give the same verdicts.
        each = statistics.mean(
            plain_grader(folder / row["student"] / EXERCISE.path, passes=row["score"] == row["max_score"])
            for row in json.loads((out / "results.json").read_bytes())[: options.plain]
        )
    print(f"{CORES} cores. The plain grader: {each:.1f} s a submission (the mean of {options.plain})\n")
    print("| Students | `daglings grade` | Peak memory | The plain grader, at that mean | Times faster |")
    print("|---|---|---|---|---|")
    for size, (seconds, peak) in timings.items():
        print(
            f"| {size} | {seconds:.1f} s | {peak:.0f} MB | {each * size:.0f} s | {each * size / seconds:.1f} |"
        )


if __name__ == "__main__":
    main()
