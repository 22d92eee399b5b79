"""Canvas's gradebook and Moodle's grading worksheet: who is in the class, and where their grades go."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from daglings.classroom.lms_names import Lms
from daglings.classroom.marks import Graded
from daglings.classroom.sheets import as_text, read_sheet, write_sheet
from daglings.classroom.students import Student
from daglings.errors import DaglingsError

_NEW_ASSIGNMENT = "Daglings"
_OUR_COMMENT = "Daglings: "
_POINTS_POSSIBLE = "Points Possible"
# Three digits after a separator could be thousands or decimals.
_POINTS = re.compile(r"(?=.*[1-9])\d+(?:[.,](?!\d{3}$)\d+)?")
_NUMBERED = re.compile(r"\s*\(\d+\)$")
_PARTICIPANT = re.compile(r"\D+(\d+)")


@dataclass
class Gradebook:
    lms: Lms
    top: list[list[str]]
    """The rows above the students."""
    rows: dict[str, list[str]]
    """By the student's id."""
    names: dict[str, str]
    grade_column: int
    points: str | None
    """What full marks are worth, as the LMS wrote it. None for a new assignment."""
    comment_column: int | None = None

    def filled(self, graded: Graded) -> bytes:
        """A student with no mark, or who handed in nothing, keeps what the gradebook had."""
        # The LMS reads back the grade and the instructor's own comment, which Moodle puts last.
        last = len(self.top[0]) - 1
        read_back = (self.grade_column, last if self.comment_column is None else self.comment_column)
        cells = {
            key: [cell if at in read_back else as_text(cell) for at, cell in enumerate(row)]
            for key, row in self.rows.items()
        }
        for row in graded.rows:
            theirs = cells.get(row.lms_id or "") if row.lms == self.lms else None
            if theirs is None:
                row.notes.append(f"Not in the gradebook, so {self.lms}.csv has no grade for this submission.")
            elif theirs[self.grade_column].upper() == "EX":
                row.notes.append("Excused in the gradebook, which was left so.")
            elif row.handed_in and row.score is not None:
                old, new = theirs[self.grade_column], self._scaled(row.score, row.max_score)
                theirs[self.grade_column] = new
                if old and old != new:
                    row.notes.append(f"{self.lms}.csv replaces the gradebook's {old} with {new}.")
                column = self.comment_column
                if column is not None and (not theirs[column] or theirs[column].startswith(_OUR_COMMENT)):
                    theirs[column] = f"{_OUR_COMMENT}{row.score} of {row.max_score} points; {row.reason}."
        top = self.top
        if self.lms == "canvas":
            top = [*top, [_POINTS_POSSIBLE, "", "", self.points or str(graded.max_score)]]
        return write_sheet([*top, *cells.values()])

    def _scaled(self, score: int, most: int) -> str:
        if self.points is None:
            return str(score)
        grade = f"{float(self.points.replace(',', '.')) * score / (most or 1):.2f}"
        return grade.replace(".", ",") if "," in self.points else grade


def read_gradebook(path: Path, assignment: str | None) -> Gradebook:
    header, *rows = read_sheet(path)
    headings = [" ".join(heading.casefold().split()) for heading in header]
    try:
        if "id" in headings and "section" in headings:
            return _canvas(header, headings, rows, assignment)
        key = headings.index("identifier") if "identifier" in headings else 0
        if rows and all(_PARTICIPANT.fullmatch(row[key]) for row in rows):
            return _moodle(header, headings, rows, key)
    except DaglingsError as error:
        raise DaglingsError(f"{path}: {error}") from None
    raise DaglingsError(
        f"{path} is neither Canvas's gradebook, with the columns ID and Section, nor Moodle's grading worksheet, "
        "whose rows all start like `Participant 12`. Use the CSV file as it was downloaded."
    )


def enrol(students: list[Student], book: Gradebook) -> None:
    """Give the students their names from the gradebook, and add those who handed in nothing."""
    present = {student.lms_id: student for student in students if student.lms == book.lms}
    if not present.keys() & book.names.keys():
        raise DaglingsError(
            f"No submission is from a student in that gradebook. Download both from the same {book.lms.title()} "
            "assignment, and keep the names that it gives the files."
        )
    for key, written in book.names.items():
        name = " ".join(written.split())
        if key not in present:
            students.append(Student(name or f"Participant {key}", book.lms, key))
        elif name:
            present[key].name = name


def canvas_without_export(graded: Graded, assignment: str | None) -> Gradebook | None:
    """Canvas needs only the ids, and those are in the files' names unless grading is anonymous."""
    names = {
        key: row.student for row in graded.rows if row.lms == "canvas" and (key := row.lms_id or "").isdigit()
    }
    rows = [[name, key, "", ""] for key, name in names.items()]
    return _canvas_book(assignment or _NEW_ASSIGNMENT, rows, None) if rows else None


def _canvas_book(title: str, rows: list[list[str]], points: str | None) -> Gradebook:
    by_id = _by_id([(row[1], row) for row in rows])
    names = {key: row[0] for key, row in by_id.items()}
    return Gradebook("canvas", [["Student", "ID", "Section", title]], by_id, names, 3, points)


def _canvas(
    header: list[str], headings: list[str], rows: list[list[str]], assignment: str | None
) -> Gradebook:
    """Only one assignment's column is carried over, so that importing the file can change no other."""
    key, section = headings.index("id"), headings.index("section")
    column, points = None, None
    if assignment:
        column = _assignment_column(header, assignment)
        stated = [row[column] for row in rows if _POINTS_POSSIBLE.casefold() in map(str.casefold, row)]
        points = _points(stated[0] if stated else "", _POINTS_POSSIBLE)
    names = [at for at, heading in enumerate(headings) if heading in ("student", "lastname", "firstname")]
    students = []
    for row in (row for row in rows if row[key]):
        if not (found := re.fullmatch(r"(\d+)(\.0+)?", row[key])):
            raise DaglingsError(f"{row[key]!r} is not a Canvas ID. Use the CSV file as it was downloaded.")
        name = ", ".join(row[at] for at in names)
        students.append([name, found[1], row[section], "" if column is None else row[column]])
    return _canvas_book(_NEW_ASSIGNMENT if column is None else header[column], students, points)


def _assignment_column(header: list[str], assignment: str) -> int:
    columns = {at: heading for at, heading in enumerate(header) if _NUMBERED.search(heading)}
    wanted = assignment.strip().casefold()
    found = [
        at for at, name in columns.items() if wanted in (name.casefold(), _NUMBERED.sub("", name).casefold())
    ]
    if len(found) != 1:
        raise DaglingsError(
            f"--assignment must name exactly one of: {'; '.join(columns.values()) or 'none'}."
        )
    return found[0]


def _moodle(header: list[str], headings: list[str], rows: list[list[str]], key: int) -> Gradebook:
    if {"grade", "maximum grade"} <= set(headings):
        grade, most = headings.index("grade"), headings.index("maximum grade")
    else:
        # The headings are translated. The maximum is the same number in every row, and follows the grade.
        same = [
            at
            for at, cell in enumerate(rows[0])
            if _POINTS.fullmatch(cell) and all(row[at] == cell for row in rows)
        ]
        follows_grades = same and all(re.fullmatch(r"[\d.,]*", row[same[-1] - 1]) for row in rows)
        if not follows_grades or same[-1] - same[0] > 1:
            raise DaglingsError(
                "it is not clear which column has the maximum grade. "
                "Set the assignment's grade type to Point, and download the worksheet again."
            )
        grade, most = same[-1] - 1, same[-1]
    if len(stated := {_points(row[most], header[most]) for row in rows}) > 1:
        raise DaglingsError(f"{header[most]} differs between rows. Download the worksheet again.")
    by_id = _by_id([(_PARTICIPANT.sub(r"\1", row[key]), row) for row in rows])
    # With blind marking there are no names, and the status comes second, just before the grade.
    is_named = "full name" in headings or ("grade" not in headings and grade > 3)
    name = headings.index("full name") if "full name" in headings else 1
    names = {number: row[name] if is_named else "" for number, row in by_id.items()}
    comment = headings.index("feedback comments") if "feedback comments" in headings else None
    return Gradebook("moodle", [header], by_id, names, grade, stated.pop(), comment)


def _points(cell: str, heading: str) -> str:
    if not _POINTS.fullmatch(cell):
        raise DaglingsError(f"{heading} is {cell!r}. Make it a number above 0, such as 100.00.")
    return cell


def _by_id(rows: list[tuple[str, list[str]]]) -> dict[str, list[str]]:
    if twice := [key for key, times in Counter(key for key, _ in rows).items() if times > 1]:
        raise DaglingsError(f"the student with the id {twice[0]} has two rows. Remove one.")
    return dict(rows)
