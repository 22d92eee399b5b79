"""Sends answers to the grading worker, and remembers how the course's own answers did."""

from collections.abc import Iterable

import msgspec

from daglings.course import Exercise
from daglings.engine import client
from daglings.engine.home import scratch_folder
from daglings.errors import EngineError
from daglings.files import digest, write_atomically
from daglings.grading.report import GraderReport, GraderRequest

PYTEST_WORKER = "daglings.grading.worker"

# Each run has its own, much shorter, limit. This one is for a grader that never ends.
_GRADER_SECONDS = 900


def run_grader(exercise: Exercise, request: GraderRequest) -> GraderReport:
    if exercise.main_file in request.files:
        # From cold, Airflow then starts up beside pytest rather than after it.
        client.warm_up()
    reply = client.Job(PYTEST_WORKER, request, timeout=_GRADER_SECONDS, repeatable=True).wait()
    if reply.result is None:
        raise EngineError(f"The grader was stopped ({reply.stopped}).")
    return msgspec.json.decode(reply.result, type=GraderReport)


def reference_reports(
    exercise: Exercise, answers: Iterable[dict[str, str]], seed: str, case: str | None = None
) -> list[GraderReport]:
    """Grade starters, solutions or variants, all at once. Their reports are kept until the engine ends."""
    from concurrent.futures import ThreadPoolExecutor

    from filelock import FileLock

    # Only an engine that is running and up to date removes its folder when the installation changes.
    client.warm_up()
    if (pid := client.engine_pid()) is None:
        raise EngineError("The engine was stopped. Try again.")
    # A grader may read the course's own copy of a file, as lesson 16's do.
    course_files = [exercise.id, exercise.grader_digest(), exercise.solution(), exercise.starter()]

    def report(files: dict[str, str]) -> GraderReport:
        cache = scratch_folder(pid) / f"report-{digest([course_files, files, seed, case])}"
        with FileLock(cache.with_suffix(".lock")):
            if cache.exists():
                return msgspec.json.decode(cache.read_bytes(), type=GraderReport)
            request = GraderRequest(
                grader=str(exercise.grader), files=files, seed=seed, only=case, is_baseline=True
            )
            found = run_grader(exercise, request)
            if found.result.status == "error" or found.result.has_crashed:
                raise EngineError(
                    f"The course's own files could not be graded, for comparison. {found.result.message}"
                )
            write_atomically(cache, msgspec.json.encode(found))
            return found

    with ThreadPoolExecutor() as pool:
        return list(pool.map(report, answers))
