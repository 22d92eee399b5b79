"""The feedback pages and the class report. Each is one file that loads nothing."""

import statistics
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from daglings.classroom import trends
from daglings.classroom.marks import Graded, Mark, Row
from daglings.course import Exercise
from daglings.display import html
from daglings.display.marks import count

_PROTECTIONS = {
    "files": "reading or changing your files",
    "network": "using the network, but for the practice services",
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
}


def for_student(mark: Mark) -> str:
    """Why an exercise has no checks to show. A grader's fault is not quoted, since that shows its source."""
    if mark.outcome == "our fault":
        return "This could not be graded, through no fault of yours. It has no mark yet, which is not a zero."
    return mark.result.message + (" Your instructor will look at it." if mark.undecided else "")


def feedback(row: Row, exercises: list[Exercise]) -> bytes:
    return _render("feedback.html", row=row, work=list(zip(exercises, row.marks, strict=True)))


def report(graded: Graded) -> bytes:
    scores = [row.score for row in graded.rows if row.score is not None]
    return _render(
        "report.html",
        graded=graded,
        median=statistics.median(scores) if scores else None,
        distribution=trends.distribution(graded),
        checks=trends.failed_checks(graded)[:10],
        findings=trends.common_findings(graded)[:10],
        protections=_PROTECTIONS,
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
        for_student=for_student,
        signs=_SIGNS,
    )
    return environment
