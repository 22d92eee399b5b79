"""What a class got: plain data, and its form in results.json."""

from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct

from daglings.classroom.roster import Student
from daglings.course import Exercise
from daglings.results import Result

RESULTS_VERSION = 1
MARKS_FILE = "marks.csv"
TOTAL = "total"

Outcome = Literal[
    "passed",
    "wrong",
    "timed out",
    "stopped",
    "not started",
    "missing",
    "undecided",
    "our fault",
    "marked by hand",
]

_OUTCOMES: dict[str, Outcome] = {
    "passed": "passed",
    "not_started": "not started",
    "missing": "missing",
    "error": "our fault",
}


def points(number: float) -> float:
    """Without the noise of adding fractions, and as an int if it is whole."""
    return int(rounded) if (rounded := round(number, 4)) == int(rounded) else rounded


class HandMark(Struct, frozen=True):
    """What the marks file says about one exercise or one total."""

    mark: float | None = None
    adjustment: float = 0
    comment: str = ""

    def applied(self, score: float | None) -> float | None:
        start = score if self.mark is None else self.mark
        return None if start is None else points(max(start + self.adjustment, 0))

    def __str__(self) -> str:
        parts = [] if self.mark is None else [f"set to {self.mark}"]
        if self.adjustment:
            parts.append(f"adjusted by {self.adjustment:+}")
        return ": ".join(filter(None, [" and ".join(parts), self.comment]))


class Mark(Struct):
    """One student's result on one exercise."""

    result: Result
    undecided: bool = False
    by_hand: HandMark | None = None

    @property
    def outcome(self) -> Outcome:
        if self.by_hand and self.by_hand.mark is not None:
            return "marked by hand"
        if self.undecided:
            return "undecided"
        limits = {check.limit for check in self.result.checks if check.limit}
        failure: Outcome = "timed out" if "time" in limits else "stopped" if limits else "wrong"
        return _OUTCOMES.get(self.result.status, failure)

    @property
    def graded_score(self) -> int | None:
        """None when the grader gave no mark, which is not the same as a zero."""
        return None if self.result.status == "error" else self.result.score

    @property
    def score(self) -> float | None:
        return (self.by_hand or HandMark()).applied(self.graded_score)

    @property
    def explanation(self) -> str:
        """Why checks that pass earn nothing, if that is so."""
        if self.graded_score == 0 and any(check.passed for check in self.result.checks):
            return "The checks that pass earn no points yet, because they also pass with no work on the exercise."
        return ""

    def as_json(self) -> dict[str, Any]:
        return msgspec.structs.asdict(self.result) | {
            "score": self.score,
            "outcome": self.outcome,
            "graded_score": self.graded_score,
            "by_hand": self.by_hand,
        }


class StudentMarks(Struct, kw_only=True):
    who: Student
    marks: list[Mark]
    late: bool
    notes: list[str]
    """What was done with their files. The student reads these too."""
    page: str = ""
    """Their feedback page, relative to the results folder."""
    by_hand: HandMark | None = None
    """For their total."""

    @property
    def student(self) -> str:
        return self.who.name

    @property
    def handed_in(self) -> bool:
        return any(hand_in.has_files for hand_in in self.who.hand_ins)

    @property
    def score(self) -> float | None:
        if any(mark.result.status == "error" and not mark.result.max_score for mark in self.marks):
            # A grader did not load, so it is not known what the total is out of.
            return None
        scores = [mark.score for mark in self.marks]
        return (self.by_hand or HandMark()).applied(None if None in scores else sum(filter(None, scores)))

    @property
    def max_score(self) -> int:
        return sum(mark.result.max_score for mark in self.marks)

    @property
    def hand_marks(self) -> dict[str, HandMark]:
        """By exercise, and for the total."""
        given = {mark.result.id: mark.by_hand for mark in self.marks} | {TOTAL: self.by_hand}
        return {name: one for name, one in given.items() if one}

    @property
    def reason(self) -> str:
        """Where the points went, in a line."""
        by_outcome: dict[str, list[str]] = {}
        for mark in self.marks:
            if mark.outcome not in ("passed", "marked by hand"):
                by_outcome.setdefault(mark.outcome, []).append(mark.result.id)
        graded = [f"{outcome}: {', '.join(ids)}" for outcome, ids in by_outcome.items()]
        if not self.handed_in and not self.who.doubt:
            graded = ["handed in nothing"]
        return (
            "; ".join([*graded, *(f"{name} {one}" for name, one in self.hand_marks.items())]) or "all passed"
        )

    @property
    def all_notes(self) -> list[str]:
        return self.notes + self.who.remarks

    def as_json(self) -> dict[str, Any]:
        return {
            "version": RESULTS_VERSION,
            "student": self.student,
            "lms_id": self.who.lms_id,
            "group": self.who.group,
            "late": self.late,
            "score": self.score,
            "max_score": self.max_score,
            "by_hand": self.by_hand,
            "reason": self.reason,
            "notes": self.all_notes,
            "feedback": self.page,
            "results": [mark.as_json() for mark in self.marks],
        }


class OpenCase(NamedTuple):
    """Something that waits for the instructor."""

    subject: str
    cause: str
    remedy: str
    is_our_fault: bool = False


class ClassMarks(Struct, kw_only=True):
    exercises: list[Exercise]
    rows: list[StudentMarks]
    protections: list[str]
    answers_run: int
    answers_reused: int
    notes: list[str] = []
    moved: list[str] = []
    """The marks that differ from the last grading's."""
    conflicts: list[OpenCase] = []
    """Marks that disagree with a gradebook, or with an edit of the instructor's."""

    @property
    def max_score(self) -> int:
        return self.rows[0].max_score

    @property
    def scores(self) -> list[float]:
        return [score for row in self.rows if (score := row.score) is not None]

    @property
    def waiting(self) -> list[OpenCase]:
        """All that keeps the results from being final. Cases with the same cause are joined."""
        subjects: dict[OpenCase, list[str]] = {}
        for case in self.conflicts + [
            case for row in self.rows if row.score is None for case in _open_cases(row)
        ]:
            subjects.setdefault(case._replace(subject=""), []).append(case.subject)
        return [case._replace(subject="; ".join(names)) for case, names in subjects.items()]


def _open_cases(row: StudentMarks) -> list[OpenCase]:
    causes: dict[tuple[str, bool], list[str]] = {}
    for mark in row.marks:
        if mark.result.status == "error" and (mark.score is None or not mark.result.max_score):
            causes.setdefault((mark.result.message, mark.undecided), []).append(mark.result.id)
    return [
        OpenCase(f"{row.student} ({', '.join(ids)})", cause, _remedy(row, undecided), not undecided)
        for (cause, undecided), ids in causes.items()
    ]


def _remedy(row: StudentMarks, undecided: bool) -> str:
    if not undecided:
        return "This is not the student's fault. If the grader is wrong, fix it. Then grade again."
    if row.who.doubt:
        return (
            "Download the work and the gradebook from the same assignment. If the name has changed, correct it "
            "in your copy of the gradebook. For group work in Canvas, give the group set's roster with --groups."
        )
    return (
        f"Give a mark in {MARKS_FILE}. Or unpack the download, leave only the right files under the "
        "exercise's own file names, and grade that folder with the same --out."
    )
