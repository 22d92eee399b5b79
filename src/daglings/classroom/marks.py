"""What a class got: plain data, and its form in results.json."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from daglings.classroom.lms_names import Lms
from daglings.course import Exercise
from daglings.results import Result

FORMAT_VERSION = 1

Outcome = Literal[
    "passed", "wrong", "timed out", "stopped", "not started", "missing", "undecided", "our fault"
]

_OUTCOMES: dict[str, Outcome] = {
    "passed": "passed",
    "not_started": "not started",
    "missing": "missing",
    "error": "our fault",
}


class Mark(Struct, frozen=True):
    """One student's result on one exercise."""

    result: Result
    undecided: bool = False

    @property
    def outcome(self) -> Outcome:
        if self.undecided:
            return "undecided"
        limits = {check.limit for check in self.result.checks if check.limit}
        failure: Outcome = "timed out" if "time" in limits else "stopped" if limits else "wrong"
        return _OUTCOMES.get(self.result.status, failure)

    @property
    def score(self) -> int | None:
        """None when there is no mark to give, which is not the same as a zero."""
        return None if self.result.status == "error" else self.result.score

    def as_json(self) -> dict[str, Any]:
        return msgspec.structs.asdict(self.result) | {"score": self.score, "outcome": self.outcome}


class Row(Struct, frozen=True, kw_only=True):
    student: str
    lms: Lms | None
    lms_id: str | None
    late: bool
    handed_in: bool
    page: str
    """Their feedback page, relative to the results' folder."""
    marks: list[Mark]
    notes: list[str]

    @property
    def score(self) -> int | None:
        scores = [mark.score for mark in self.marks]
        return None if None in scores else sum(filter(None, scores))

    @property
    def max_score(self) -> int:
        return sum(mark.result.max_score for mark in self.marks)

    @property
    def reason(self) -> str:
        """Where the points went, in a line."""
        if not self.handed_in:
            return "handed in nothing"
        by_outcome: dict[str, list[str]] = {}
        for mark in self.marks:
            if mark.outcome != "passed":
                by_outcome.setdefault(mark.outcome, []).append(mark.result.id)
        return (
            "; ".join(f"{outcome}: {', '.join(ids)}" for outcome, ids in by_outcome.items()) or "all passed"
        )

    def as_json(self) -> dict[str, Any]:
        return {
            "version": FORMAT_VERSION,
            "student": self.student,
            "lms_id": self.lms_id,
            "late": self.late,
            "score": self.score,
            "max_score": self.max_score,
            "reason": self.reason,
            "notes": self.notes,
            "feedback": self.page,
            "results": [mark.as_json() for mark in self.marks],
        }


class Graded(Struct, frozen=True, kw_only=True):
    """A whole class."""

    exercises: list[Exercise]
    rows: list[Row]
    notes: list[str]
    protections: list[str]
    answers_run: int
    answers_reused: int

    @property
    def max_score(self) -> int:
        return self.rows[0].max_score

    @property
    def unmarked(self) -> list[tuple[Row, Mark]]:
        return [(row, mark) for row in self.rows for mark in row.marks if mark.score is None]
