"""Why an answer failed: a wrong variant that behaves in the same way, or the first difference from a right run."""

import re
import traceback
from collections.abc import Callable
from typing import Any, NamedTuple

from msgspec.structs import replace

from daglings.course import Exercise
from daglings.course.practice import mail
from daglings.grading import evidence, signatures
from daglings.grading.first_difference import first_difference, first_difference_in_outcome
from daglings.grading.quoting import Quoter
from daglings.grading.report import CheckCase, GradedRun, GraderReport
from daglings.grading.runner import reference_reports
from daglings.grading.signatures import Signature
from daglings.record import VARYING_TIME, Error, Finding, Run
from daglings.results import FIRST_DIFFERENCE, KNOWN_MISTAKE, Result


class KnownAnswer(NamedTuple):
    label: str
    files: dict[str, str]
    cause: str = ""
    file: str = ""
    """The file that the cause is about."""


def explained(
    exercise: Exercise, report: GraderReport, seed: str, known: dict[str, Signature], wants_cause: bool
) -> Result:
    """The failed result with its cause, and without the errors that a right answer meets too."""
    result = report.result
    # To run a stopped answer's inputs again would say no more than its error does.
    if not report.cases or any(check.limit for check in result.checks) or report.cases[0].cause:
        return result
    try:
        if not (solution := exercise.solution()):
            return result
        # A variant that behaves alike has these findings too. It has one mistake, so they are about that.
        found = {
            (one.kind, one.file, one.line) for graded in report.cases[0].runs for one in graded.run.findings
        }
        same = [
            one
            for one in result.findings
            if (one.kind, one.file, one.line) in found and one.severity == "error"
        ]
        is_named = any(one.kind not in report.general_kinds for one in same)
        if (
            wants_cause
            and not is_named
            and (cause := known_cause(alike_answers(exercise, report, seed, known)))
        ):
            cause = replace(cause, file=same[0].file, line=same[0].line) if same else cause
            result = replace(result, findings=[cause, *(one for one in result.findings if one not in same)])
        return _compared_with_right(exercise, solution, result, report.first_cases, seed, wants_cause)
    except Exception:
        # A fault in the course's guide, or in our search, changes no verdict.
        return replace(result, finding_faults=[*result.finding_faults, traceback.format_exc()])


def known_cause(alike: list[KnownAnswer]) -> Finding | None:
    """Answers that behave alike and have different causes cannot be told apart, so none is named."""
    if len({one.cause for one in alike}) != 1 or not alike[0].cause:
        return None
    message = " ".join(alike[0].cause.split())
    return Finding(kind=KNOWN_MISTAKE, file=alike[0].file, line=None, message=message, fix="")


def alike_answers(
    exercise: Exercise, report: GraderReport, seed: str, known: dict[str, Signature]
) -> list[KnownAnswer]:
    """The wrong variants, and the starter, that behave as the graded answer did on the same inputs."""
    alike = _with_signature(exercise, signatures.signature_of(report), seed, known)
    behaviour = _outcome if exercise.project else _behaviour
    is_exact = dict.fromkeys((one.label for one in alike), True)
    for case in report.first_cases:
        if not any(one.cause for one in alike):
            return alike
        reports = reference_reports(exercise, [one.files for one in alike], seed, case.name)
        pairs = [(one, other) for one, theirs in zip(alike, reports, strict=True) for other in theirs.cases]
        alike = [one for one, other in pairs if behaviour(other) == behaviour(case)]
        for one, other in pairs:
            is_exact[one.label] &= _details(other) == _details(case) or _is_told_by_outcome(exercise, case)
        if case.is_distinctive and len({one.cause for one in alike}) == 1:
            return alike
    # Many mistakes end in the same state, or in no output. Such a match must hold in every detail.
    alike = [one for one in alike if is_exact[one.label]]
    # Answers that are still alike may differ in a check's other cases.
    for check in (case.check for case in report.first_cases):
        if len({one.cause for one in alike}) > 1:
            reports = reference_reports(exercise, [one.files for one in alike], seed, check)
            mine = _failures(report, check, behaviour)
            alike = [
                one
                for one, theirs in zip(alike, reports, strict=True)
                if _failures(theirs, check, behaviour) == mine
            ]
    return alike


def _is_told_by_outcome(exercise: Exercise, case: CheckCase) -> bool:
    """A project's details differ with its design. They are needed only after an error, which has many causes."""
    tasks = ((one, task) for one in case.runs for run in one.run.all_runs for task in run.tasks)
    return bool(exercise.project) and all(one.is_deliberate(task.error) for one, task in tasks if task.error)


def _failures(
    report: GraderReport, check: str, behaviour: Callable[[CheckCase], object]
) -> dict[str, object]:
    return {case.name: behaviour(case) for case in report.cases if case.check == check}


def _with_signature(
    exercise: Exercise, signature: Signature, seed: str, known: dict[str, Signature]
) -> list[KnownAnswer]:
    guide = exercise.guide()
    variants = [one for one in guide.wrong if one.fails in signature.failed]
    if not guide.starter_cause and not any(one.cause for one in variants):
        return []
    solution, starter = exercise.solution(), exercise.starter()
    unchanged = KnownAnswer("the starter", starter, guide.starter_cause, exercise.main_file)
    answers = {signatures.no_work_key(exercise, starter): unchanged}
    for one in variants:
        # A project's answer need not have the solution's other files.
        file = next((edit.file for edit in one.edits if not exercise.project), None) or exercise.main_file
        files = exercise.edited(solution, one.edits)
        answers[signatures.variant_key(one)] = KnownAnswer(one.label, files, one.cause, file)
    found = signatures.completed(exercise, known, {key: one.files for key, one in answers.items()}, seed)
    return [one for key, one in answers.items() if found[key] == signature]


def _outcome(case: CheckCase) -> object:
    """What two answers to a project share if they have the same mistake, whatever tasks each has."""
    runs = [[one.run.state, _message(one.run.error, one), _error_kinds(one.run)] for one in case.runs]
    return _without_varying([[_without_lines(row) for row in case.verdict], *runs])


def _error_kinds(run: Run) -> set[str]:
    return {finding.kind for finding in run.findings if finding.severity == "error"}


def _behaviour(case: CheckCase) -> object:
    """What two answers with the same mistake share, however each is written."""

    def watched(settings: dict[str, Any]) -> dict[str, Any]:
        return {
            name: value
            for name, value in settings.items()
            if name in case.watched and not case.is_distinctive
        }

    def effects(graded: GradedRun, run: Run) -> list[Any]:
        tasks = {
            task.name: [
                *(task.state, task.tries, task.xcom, _message(task.error, graded), watched(task.settings)),
                run.waits_for(task.task_id),
                task.output if task.error or "output" in case.watched else None,
                [one.argument for one in task.callbacks] if "callbacks" in case.watched else None,
            ]
            for task in run.tasks
        }
        sent = evidence.requests_of(run)
        return [
            run.state,
            _message(run.error, graded),
            watched(run.settings),
            tasks,
            set(run.files),
            sent,
            [(name, _message(error, graded)) for name, error in evidence.callback_errors(run)],
            [message.rows() for message in mail.received(run)],
            _error_kinds(run),
        ]

    return _without_varying(
        [
            [_without_lines(row) for row in case.verdict],
            *(effects(one, run) for one in case.runs for run in one.run.all_runs),
        ]
    )


def _details(case: CheckCase) -> object:
    """What also depends on how an answer is written."""

    def details(run: Run) -> list[Any]:
        tasks = {task.name: [task.settings, task.output, _words(task.rendered)] for task in run.tasks}
        return [run.settings, run.parse_output, tasks]

    return _without_varying([details(run) for one in case.runs for run in one.run.all_runs])


def _words(rendered: Any) -> Any:
    """Rendered fields without their layout, their comment lines and the choice of quotes."""
    if isinstance(rendered, dict):
        return {name: _words(value) for name, value in rendered.items()}
    if not isinstance(rendered, str):
        return rendered
    return re.sub(r"(?m)^\s*(#|--\s).*", "", rendered).replace("'", '"').split()


def _message(error: Error | None, graded: GradedRun) -> str:
    return "raised" if error and graded.is_deliberate(error) else str(error or "")


def _without_lines(row: tuple[str, str]) -> str:
    return re.sub(r"(?<=\.py):\d+", "", " ".join(row))


# Addresses in memory, the clock's time, the names of temporary folders, and Airflow's name for a DAG's module.
_VARYING = re.compile(
    r"0x[0-9a-f]{6,}|\d\d:\d\d:\d\d\.\d{3,}|\d+\.\d{5,}(?= seconds)|(?<=/tmp/)\w*tmp\w+|(?<=line )\d+"
    r"|(?<=unusual_prefix_)[0-9a-f]+|" + VARYING_TIME
)


def _without_varying(value: object) -> object:
    if isinstance(value, dict):
        return {key: _without_varying(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_varying(item) for item in value]
    return _VARYING.sub("", value) if isinstance(value, str) else value


def _compared_with_right(
    exercise: Exercise,
    solution: dict[str, str],
    result: Result,
    cases: list[CheckCase],
    seed: str,
    wants_cause: bool,
) -> Result:
    """Only the first failed case is compared, which keeps the cost to one run for each right answer."""
    case = cases[0]
    if not case.runs or (last := case.runs[-1]).run.state == "broken":
        return result
    # A warning is a risk, and need not be why the check failed.
    needs_cause = wants_cause and all(finding.severity != "error" for finding in result.findings)
    if not needs_cause and not any(task.error for run in last.run.all_runs for task in run.tasks):
        return result
    answers = [solution]
    if needs_cause:
        answers += [exercise.edited(solution, one.edits) for one in exercise.guide().right]
    reports = reference_reports(exercise, answers, seed, case.name)
    right = [one for report in reports if report.result.status == "passed" for one in report.cases]
    if len(right) < len(answers) or any(len(one.runs) < len(case.runs) for one in right):
        return result
    right_runs = [one.runs[len(case.runs) - 1].run for one in right]
    messages = {
        one.check: evidence.describe(one, right_runs[0], any_design=bool(exercise.project))
        for one in cases
        if one.runs[-1:] == [last]
    }
    checks = [replace(check, message=messages.get(check.name, check.message)) for check in result.checks]
    result = replace(result, checks=checks)
    if not needs_cause:
        return result
    public = [exercise.task(), *exercise.starter().values(), messages[case.check]]
    private = [text for files in answers for text in files.values()]
    compare = first_difference_in_outcome if exercise.project else first_difference
    if not (found := compare(case, right_runs, Quoter("\n".join(private), "\n".join(public)))):
        return result
    place = found.place if found.place and found.place.file in last.own_files else None
    file, line = (place.file, place.line) if place else (exercise.main_file, None)
    cause = Finding(kind=FIRST_DIFFERENCE, file=file, line=line, message=found.message, fix="")
    return replace(result, findings=[cause, *result.findings])
