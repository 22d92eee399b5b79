"""Proves that an exercise's grader passes right answers, catches wrong ones, and gives each its own cause."""

from collections.abc import Iterator
from multiprocessing.pool import ThreadPool
from typing import NamedTuple

from daglings.course import Exercise, Variant
from daglings.display.text import result_text
from daglings.engine.limits import CORES
from daglings.errors import DaglingsError
from daglings.grading import causes, signatures
from daglings.grading.report import LEARNER_SEED, GraderReport, GraderRequest
from daglings.grading.runner import run_grader
from daglings.grading.signatures import Signature


class Trial(NamedTuple):
    label: str
    files: dict[str, str]
    should_pass: bool
    variant: Variant | None = None
    """Set for a wrong variant."""
    seed: str = LEARNER_SEED

    @property
    def is_no_work(self) -> bool:
        return not self.should_pass and not self.variant


def trials(exercise: Exercise) -> list[Trial]:
    exercise.require_recorded_starter()
    guide, solution = exercise.guide(), exercise.solution()
    if not exercise.title() or exercise.main_file not in solution:
        raise DaglingsError(
            f"It needs a README.md with a title, and {exercise.solution_folder / exercise.main_file}."
        )
    starter = exercise.starter()
    # A project's answer may add files of its own.
    if not (starter.keys() <= solution.keys() if exercise.project else starter.keys() == solution.keys()):
        raise DaglingsError(f"The starter has {sorted(starter)}, but the solution has {sorted(solution)}.")
    # The added line makes it a new answer, which is run and scored as a student's would be.
    commented = starter | {exercise.main_file: f"{starter[exercise.main_file]}\n# A comment.\n"}
    found = [Trial(label, files, False) for label, files in signatures.answers_without_work(exercise).items()]
    found += [Trial("the starter", commented, False), Trial("the solution", solution, True)]
    found += [Trial(one.label, exercise.edited(solution, one.edits), True) for one in guide.right]
    for variant in guide.wrong:
        if not variant.fails:
            raise DaglingsError(
                f"The wrong variant ({variant.why}) needs `fails`, the check that catches it."
            )
        found.append(Trial(variant.label, exercise.edited(solution, variant.edits), False, variant))
    return found


def _grade(exercise: Exercise, trial: Trial, *, every_case: bool = False) -> GraderReport:
    """On the learner's seed, an answer meets every check.

    On other seeds it meets those that use `draw`, and a wrong variant only the one that must catch it.
    """
    is_repeat = trial.seed != LEARNER_SEED
    only = trial.variant.fails if trial.variant and is_repeat else None
    request = GraderRequest(
        grader=str(exercise.grader),
        files=trial.files,
        seed=trial.seed,
        only=only,
        stop_early=bool(only),
        skip_decided=not (trial.should_pass or every_case),
        seeded_only=is_repeat,
    )
    return run_grader(exercise, request)


def _depends_on_seed(trial: Trial, report: GraderReport) -> bool:
    """A learner has one seed and a class has another, so nothing must pass or be caught by luck."""
    return (
        trial.variant.fails in report.seeded if trial.variant else trial.should_pass and bool(report.seeded)
    )


def _verdict_problem(trial: Trial, report: GraderReport, free: set[str]) -> str | None:
    result, fails = report.result, trial.variant and trial.variant.fails
    if result.status == "error":
        return f"{trial.label} could not be graded: {result.message}"
    if result.finding_faults:
        return f"Daglings failed while looking for findings in {trial.label}:\n{result.finding_faults[0]}"
    if trial.should_pass:
        if result.status == "passed" and not result.findings:
            return None
        return f"{trial.label} must pass, with no finding, on seed {trial.seed}:\n{result_text(result)}"
    if fails and all(check.name != fails for check in result.checks):
        return f"{trial.label} names {fails} in `fails`, and the grader has no such check"
    if all(check.passed for check in result.checks if fails in (None, check.name)):
        return f"{trial.label} passes {fails or 'every check'} on seed {trial.seed}, and must not"
    if trial.is_no_work and any(check.passed and check.name not in free for check in result.checks):
        return (
            f"{trial.label} scores {result.score} with a comment added, and must score 0. Does a check vary?"
        )
    if trial.is_no_work and all(check.passed or check.hidden for check in result.checks):
        return f"{trial.label} passes every check that is not hidden, so a hand-out would show it as passed"
    if fails and any(" SyntaxError: " in check.message for check in result.checks):
        return f"{trial.label} is not valid Python, so it proves nothing:\n{result_text(result)}"
    return None


def _cause_problem(
    exercise: Exercise, trial: Trial, report: GraderReport, known: dict[str, Signature]
) -> str | None:
    starters = exercise.guide().starter_cause if trial.label == "the starter" else ""
    if not (cause := trial.variant.cause if trial.variant else starters):
        return None
    if any(check.limit for check in report.result.checks):
        return f"{trial.label} is stopped by a limit, and such an answer gets no cause. Remove its `cause`."
    alike = causes.alike_answers(exercise, report, LEARNER_SEED, known)
    if trial.label not in (one.label for one in alike) or any(one.cause != cause for one in alike):
        # The cases that were skipped may tell it from the others, as they would in a learner's check.
        alike = causes.alike_answers(exercise, _grade(exercise, trial, every_case=True), LEARNER_SEED, known)
    if twin := next((one for one in alike if one.cause != cause), None):
        return (
            f"{trial.label} behaves as {twin.label} does, so its cause is never shown. Add a check that tells "
            "them apart, give both one cause that is true of both, or remove its `cause`."
        )
    if not alike:
        return f"{trial.label} behaves differently each time that it runs, so its cause is never shown."
    return None


def _problems(exercise: Exercise, seeds: int, record: bool, pool: ThreadPool) -> tuple[int, list[str]]:
    first = trials(exercise)
    reports = list(pool.imap(lambda trial: _grade(exercise, trial), first))
    graded = list(zip(first, reports, strict=True))
    if broken := [_verdict_problem(*pair, set()) for pair in graded if pair[1].result.status == "error"]:
        return len(graded), _distinct(broken)
    no_work = signatures.answers_without_work(exercise).values()
    baselines = [(trial, report) for trial, report in graded if trial.is_no_work and trial.files in no_work]
    free = {check.name for _, report in baselines for check in report.result.checks if check.passed}
    known = {
        signatures.no_work_key(exercise, trial.files): signatures.signature_of(report)
        for trial, report in baselines
    }
    known |= {
        signatures.variant_key(trial.variant): signatures.signature_of(report)
        for trial, report in graded
        if trial.variant
    }
    more = [
        trial._replace(seed=str(seed))
        for trial, report in graded
        for seed in range(1, seeds)
        if _depends_on_seed(trial, report)
    ]
    later = pool.imap(lambda trial: _verdict_problem(trial, _grade(exercise, trial), free), more)
    problems = pool.imap(
        lambda pair: _verdict_problem(*pair, free) or _cause_problem(exercise, *pair, known), graded
    )
    found = _distinct([*problems, *later])
    if record:
        signatures.record(exercise, known)
    elif signatures.path_of(exercise).exists() and signatures.recorded(exercise) != known:
        found.append(f"Its signatures are out of date. Run `daglings verify --record {exercise.id}`.")
    return len(graded) + len(more), found


def _distinct(problems: list[str | None]) -> list[str]:
    return list(dict.fromkeys(filter(None, problems)))


def verify(
    exercises: list[Exercise], seeds: int, record: bool = False
) -> Iterator[tuple[Exercise, int, list[str]]]:
    """Each exercise, with how many answers were graded and what was wrong. `record` stores its signatures."""
    with ThreadPool(CORES + 1) as pool:
        for exercise in exercises:
            try:
                yield exercise, *_problems(exercise, seeds, record, pool)
            except DaglingsError as error:
                yield exercise, 0, [str(error)]
