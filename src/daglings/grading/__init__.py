"""Grade an answer with its pytest grader. Graders import `Draw` and `Submission` from their own modules."""

from collections.abc import Callable

from msgspec.structs import replace

from daglings.course import Exercise
from daglings.engine import client
from daglings.errors import DaglingsError
from daglings.grading import signatures
from daglings.grading.report import LEARNER_SEED as LEARNER_SEED
from daglings.grading.report import GraderRequest
from daglings.grading.runner import PYTEST_WORKER as PYTEST_WORKER
from daglings.grading.runner import run_grader
from daglings.results import Result


def check(
    exercise: Exercise,
    files: dict[str, str],
    *,
    seed: str = LEARNER_SEED,
    only: str | None = None,
    stop_early: bool = False,
    hidden: bool = True,
    wants_cause: bool = True,
    on_verdict: Callable[[Result], None] = lambda result: None,
) -> Result:
    """Run the exercise's checks, or `only` one, or all but the `hidden` ones.

    With `stop_early`, the first failure ends it, and the score means nothing. Otherwise the score is the
    points of the checks that pass, or 0 if the starter or empty files pass each of those checks too.
    If all the checks were run, and the course has its solution, the findings say why the answer failed.
    That search takes more runs, so `on_verdict` first gets the failed checks alone, and it is left out unless
    the caller `wants_cause`.
    """
    request = GraderRequest(
        grader=str(exercise.grader), files=files, seed=seed, only=only, stop_early=stop_early, hidden=hidden
    )
    try:
        report = run_grader(exercise, request)
        result = report.result
        if result.status != "failed" or stop_early:
            return result
        if files == exercise.starter():
            return replace(result, score=0)
        if hidden and not only:
            on_verdict(result)
            # A passing check does not wait for this import.
            from daglings.grading.causes import explained

            result = explained(exercise, report, seed, signatures.recorded(exercise), wants_cause)
        return replace(result, score=0) if result.score and _is_no_work(exercise, result, seed) else result
    except DaglingsError as error:
        return Result(id=exercise.id, status="error", message=str(error))


def warm_up() -> None:
    client.warm_up()
    client.warm_up(PYTEST_WORKER)


def _is_no_work(exercise: Exercise, result: Result, seed: str) -> bool:
    """Whether each check that passed also passes with the starter or with empty files."""
    failures = [set(signature.failed) for signature in signatures.without_work(exercise, seed)]
    if not all(failures):
        raise DaglingsError(
            f"The starter or an empty file passes every check. Run `daglings verify {exercise.id}` in the course."
        )
    return set.intersection(*failures).isdisjoint(check.name for check in result.checks if check.passed)
