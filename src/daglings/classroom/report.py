"""The feedback pages and the class report. Each is one file that loads nothing."""

import statistics
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup

from daglings.classroom.marks import ClassMarks, Mark, StudentMarks
from daglings.course import Course, Exercise
from daglings.display import html
from daglings.display.labels import count
from daglings.record import Finding
from daglings.results import FIRST_DIFFERENCE, KNOWN_MISTAKE, NAMED_BY_GRADER

_LISTED = 10
_PROTECTIONS = {
    "files": "reading or changing your files",
    "network": "using the network, except for the practice services",
    "processes": "signalling other processes",
}
_SIGNS = {
    "passed": "✓",
    "wrong": "✗",
    "timed out": "◷",
    "stopped": "■",
    "not started": "○",
    "missing": "–",
    "undecided": "?",
    "our fault": "!",
    "marked by hand": "✎",
}


class FailedCheck(NamedTuple):
    exercise: str
    title: str
    students: list[StudentMarks]
    tried: int


class CommonFinding(NamedTuple):
    name: str
    """The rule's, or the exercise's if the cause comes from its guide or its grader."""
    example: Finding
    students: list[tuple[StudentMarks, str]]
    """Each with the first exercise in which they made the mistake."""
    lesson: str


def feedback_page(row: StudentMarks, exercises: list[Exercise]) -> bytes:
    return _render("feedback.html", row=row, work=list(zip(exercises, row.marks, strict=True)))


def class_report(graded: ClassMarks) -> bytes:
    return _render(
        "report.html",
        graded=graded,
        median=statistics.median(graded.scores) if graded.scores else None,
        distribution=distribution(graded),
        checks=failed_checks(graded),
        findings=common_findings(graded),
        listed=_LISTED,
        protections=_PROTECTIONS,
    )


def distribution(graded: ClassMarks) -> dict[str, int]:
    """How many students fall in each tenth of the points. Full marks have a band of their own."""
    tenths = Counter(min(int(10 * score / (graded.max_score or 1)), 10) for score in graded.scores)
    return {f"{10 * tenth}–{10 * tenth + 9}%": tenths[tenth] for tenth in range(10)} | {"100%": tenths[10]}


def failed_checks(graded: ClassMarks) -> list[FailedCheck]:
    """Among the answers that were run, most failures first."""
    tried, failed = Counter[tuple[str, str]](), defaultdict(list)
    for row in graded.rows:
        for result in (mark.result for mark in row.marks):
            for check in result.checks:
                tried[result.id, check.title] += 1
                if not check.passed:
                    failed[result.id, check.title].append(row)
    checks = [FailedCheck(*check, students, tried[check]) for check, students in failed.items()]
    return sorted(checks, key=lambda check: -len(check.students))


def common_findings(graded: ClassMarks) -> list[CommonFinding]:
    """Each kind of mistake, counted once for each student who made it."""
    # Findings point to the lessons that come with Daglings, whichever course is being graded.
    titles = {one.number: f"Lesson {one.number}: {one.title}" for one in Course.bundled().lessons}
    common: dict[str, CommonFinding] = {}
    for row in graded.rows:
        counted = set()
        for result in (mark.result for mark in row.marks):
            # Two first differences need not be the same mistake.
            for finding in (one for one in result.findings if one.kind != FIRST_DIFFERENCE):
                is_exercises_own = finding.kind in (KNOWN_MISTAKE, NAMED_BY_GRADER)
                name, key = (result.id, finding.message) if is_exercises_own else (finding.kind, finding.kind)
                if key not in counted:
                    counted.add(key)
                    new = CommonFinding(name, finding, [], titles.get(finding.lesson or 0, ""))
                    common.setdefault(key, new).students.append((row, result.id))
    return sorted(common.values(), key=lambda one: -len(one.students))


def _without_checks(mark: Mark, row: StudentMarks) -> str:
    """Why an exercise has no checks to show. A grader's fault is not quoted, since that shows its source."""
    if mark.result.status != "error":
        return mark.result.message
    # That doubt names another student.
    is_private = not mark.undecided or row.who.doubt
    cause = (
        "This could not be graded. The cause is not in your answer." if is_private else mark.result.message
    )
    is_settled = mark.score is not None or row.score is not None
    return f"{cause} " + (
        "Your instructor has given the mark." if is_settled else "It has no mark yet, which is not a zero."
    )


def _render(template: str, **values: Any) -> bytes:
    return _environment().get_template(template).render(values).encode()


@cache
def _environment() -> jinja2.Environment:
    environment = html.new_environment(Path(__file__).with_name("templates"))
    environment.globals.update(
        course_style=Markup(html.render("style.css")),
        checks_of=lambda result: Markup(html.render("result.html", result=result, debrief="")),
        count=count,
        without_checks=_without_checks,
        signs=_SIGNS,
    )
    return environment
