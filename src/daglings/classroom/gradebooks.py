"""Canvas's gradebook and Moodle's grading worksheet: who is in the class, and where their grades go."""

import html
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from daglings.classroom.marks import MARKS_FILE, ClassMarks, OpenCase, StudentMarks, points
from daglings.classroom.roster import HandIn, Participant, Roster, find_students, name_words
from daglings.classroom.sheets import as_number, as_text, column_names, parse_sheet, sheet_text, write_sheet
from daglings.errors import DaglingsError

_OUR_COMMENT = "Daglings: "
_POINTS_POSSIBLE = "Points Possible"
# No gradebook has fewer columns, and a title above one does.
_FEWEST_COLUMNS = 4
# Three digits after a separator could be thousands or decimals.
_POINTS = re.compile(r"(?=.*[1-9])\d+(?:[.,](?!\d{3}$)\d+)?")
_NUMBERED = re.compile(r"\s*\(\d+\)$")
_PARTICIPANT = re.compile(r"\D+(\d+)")
_LATE_STATUS = re.compile(r"\blate\b", re.IGNORECASE)

_Row = TypeVar("_Row")


@dataclass
class Gradebook:
    roster: Roster
    header: list[str]
    """A new assignment's title is empty."""
    rows: dict[str, list[str]]
    """By the student's id."""
    grade_column: int
    points: str | None
    """What full marks are worth, as the LMS wrote it. None for a new assignment."""
    comment_column: int | None = None

    def filled(self, graded: ClassMarks, title: str, exported: dict[str, list[float]]) -> bytes:
        """The sheet to import, with the `title` for a new assignment.

        `exported` has the grades that were written before, and gains the new ones.
        """
        # The LMS reads back the grade and the instructor's own comment, which Moodle puts last.
        last, lms = len(self.header) - 1, self.roster.lms
        read_back = (self.grade_column, last if self.comment_column is None else self.comment_column)
        cells = {
            key: [cell if at in read_back else as_text(cell) for at, cell in enumerate(row)]
            for key, row in self.rows.items()
        }
        for row in graded.rows:
            theirs = cells.get(key := row.who.lms_id or "") if row.who.lms == lms else None
            has_hand_mark = any(one.mark is not None or one.adjustment for one in row.hand_marks.values())
            if theirs is None:
                row.who.remarks.append(
                    f"Not in the gradebook, so {lms}.csv has no grade for this submission."
                )
            elif theirs[self.grade_column].upper() == "EX":
                row.who.remarks.append("Excused in the gradebook, and was not changed.")
            elif row.score is not None and (row.handed_in or has_hand_mark):
                graded.conflicts += self._fill(theirs, row, row.score, exported.setdefault(key, []))
        top = [[heading or title for heading in self.header]]
        if lms == "canvas":
            top.append([_POINTS_POSSIBLE, "", "", self.points or str(graded.max_score)])
        return write_sheet([*top, *cells.values()])

    def _fill(
        self, cells: list[str], row: StudentMarks, score: float, exported: list[float]
    ) -> list[OpenCase]:
        """A different grade is replaced only if it came from here, or if the marks file sets the total."""
        scale = (as_number(self.points) or 0) / (row.max_score or 1) if self.points else 1
        old, grade = cells[self.grade_column], round(score * scale, 2)
        new = (
            f"{grade:.2f}".replace(".", "," if "," in self.points else ".")
            if self.points
            else str(points(grade))
        )
        if (number := as_number(old)) != grade and old:
            if number not in exported and not (row.by_hand and row.by_hand.mark is not None):
                keep = f", or {points(number / scale)} to keep {old}" if number is not None else ""
                cause = (
                    f"The gradebook has {old}, and this grading gives {new}. The gradebook's grade was left."
                )
                remedy = f"In {MARKS_FILE}, set this student's total to {score} to export {new}{keep}."
                return [OpenCase(row.student, cause, remedy)]
            row.who.remarks.append(f"{self.roster.lms}.csv replaces the gradebook's {old} with {new}.")
        cells[self.grade_column] = new
        exported += [grade] * (grade not in (*exported, number))
        column = self.comment_column
        if column is not None and (not cells[column] or cells[column].startswith(_OUR_COMMENT)):
            # Moodle shows a comment as HTML.
            reason = html.escape(row.reason.removesuffix("."), quote=False)
            cells[column] = f"{_OUR_COMMENT}{score} of {row.max_score} points; {reason}."
        return []


def read_gradebook(
    path: Path, assignment: str | None, hand_ins: list[HandIn], groups: Path | None = None
) -> Gradebook:
    """`hand_ins` show how the file is encoded, where its groups are, and that it is this class's."""
    names = [hand_in.name for hand_in in hand_ins]
    table = parse_sheet(sheet_text(path, names), lambda row: sum(map(bool, row)) >= _FEWEST_COLUMNS)
    if not table:
        raise DaglingsError(f"{path} has no row of headings. Use the CSV file as it was downloaded.")
    header, *rows = ([cell for cell, heading in zip(row, table[0], strict=True) if heading] for row in table)
    headings = column_names(header)
    key = headings.index("identifier") if "identifier" in headings else 0
    try:
        if "id" in headings and "section" in headings:
            book = _canvas(header, headings, rows, assignment)
        elif rows and all(_PARTICIPANT.fullmatch(row[key]) for row in rows):
            book = _moodle(header, headings, rows, key, set(map(name_words, names)))
        else:
            raise DaglingsError(
                "it is neither Canvas's gradebook, with the columns ID and Section, nor Moodle's grading "
                "worksheet, whose rows all start like `Participant 12`. Use the CSV file as it was downloaded."
            )
    except DaglingsError as error:
        raise DaglingsError(f"{path}: {error}") from None
    if groups:
        book.roster = _with_groups(book.roster, groups, names)
    if not any(
        student.lms_id in book.rows and (student.hand_ins or student.doubt)
        for student in find_students(hand_ins, book.roster)
    ):
        raise DaglingsError(
            f"No submission is from a student in that gradebook. Download both from the same {book.roster.lms.title()} "
            "assignment, and keep the names that it gives the files."
        )
    return book


def _with_groups(roster: Roster, path: Path, names: list[str]) -> Roster:
    """Canvas's gradebook has no groups. They are in the roster of a group set."""
    wanted = ("canvas_user_id", "group_name")
    table = parse_sheet(sheet_text(path, names), lambda row: set(wanted) <= set(column_names(row)))
    if roster.lms != "canvas" or not table:
        raise DaglingsError(
            f"--groups needs Canvas's gradebook, and the columns {' and '.join(wanted)} in {path}. "
            'In Canvas, open the group set and choose "Download Course Roster CSV".'
        )
    key, group = map(column_names(table[0]).index, wanted)
    try:
        groups = _by_id([(_canvas_id(row[key]), row[group]) for row in table[1:] if row[group]])
    except DaglingsError as error:
        raise DaglingsError(f"{path}: {error}") from None
    return Roster(roster.lms, [replace(one, group=groups.get(one.id, "")) for one in roster.participants])


def _canvas_id(cell: str) -> str:
    if not (found := re.fullmatch(r"(\d+)(\.0+)?", cell)):
        raise DaglingsError(f"{cell!r} is not a Canvas ID. Use the CSV file as it was downloaded.")
    return found[1]


def canvas_without_export(graded: ClassMarks) -> Gradebook | None:
    """Canvas needs only the ids, and those are in the files' names unless grading is anonymous."""
    students = (row.who for row in graded.rows if row.who.lms == "canvas")
    rows = [[one.name, one.lms_id, "", ""] for one in students if one.lms_id and one.lms_id.isdigit()]
    return _canvas_book("", rows, None) if rows else None


def _canvas_book(title: str, rows: list[list[str]], most: str | None) -> Gradebook:
    by_id = _by_id([(row[1], row) for row in rows])
    roster = Roster("canvas", [Participant(key, " ".join(row[0].split())) for key, row in by_id.items()])
    return Gradebook(roster, ["Student", "ID", "Section", title], by_id, 3, most)


def _canvas(
    header: list[str], headings: list[str], rows: list[list[str]], assignment: str | None
) -> Gradebook:
    """Only one assignment's column is carried over, so that importing the file can change no other."""
    key, section = headings.index("id"), headings.index("section")
    column, most = None, None
    if assignment:
        column = _assignment_column(header, assignment)
        stated = [row[column] for row in rows if "points_possible" in column_names(row)]
        most = _points(stated[0] if stated else "", _POINTS_POSSIBLE)
    names = [at for at, heading in enumerate(headings) if heading in ("student", "lastname", "firstname")]
    students = []
    for row in (row for row in rows if row[key]):
        name = ", ".join(row[at] for at in names)
        students.append([name, _canvas_id(row[key]), row[section], "" if column is None else row[column]])
    return _canvas_book("" if column is None else header[column], students, most)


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


def _moodle(
    header: list[str], headings: list[str], rows: list[list[str]], key: int, senders: set[tuple[str, ...]]
) -> Gradebook:
    if {"grade", "maximum_grade"} <= set(headings):
        grade, most = headings.index("grade"), headings.index("maximum_grade")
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
    is_named = "full_name" in headings or ("grade" not in headings and grade > 3)
    name = headings.index("full_name") if "full_name" in headings else 1
    if "group" in headings:
        group: int | None = headings.index("group")
    else:
        # In a translated worksheet, it is the column before the grades that has the names of the download's folders.
        columns = range(name + 1, grade) if "grade" not in headings else []
        group = next((at for at in columns if senders & {name_words(row[at]) for row in rows}), None)
    status = headings.index("status") if "status" in headings else None
    participants = [
        Participant(
            id=number,
            name=" ".join(row[name].split()) if is_named else "",
            group="" if group is None else row[group],
            late=status is not None and bool(_LATE_STATUS.search(row[status])),
        )
        for number, row in by_id.items()
    ]
    comment = headings.index("feedback_comments") if "feedback_comments" in headings else None
    return Gradebook(Roster("moodle", participants), header, by_id, grade, stated.pop(), comment)


def _points(cell: str, heading: str) -> str:
    if not _POINTS.fullmatch(cell):
        raise DaglingsError(f"{heading} is {cell!r}. Make it a number above 0, such as 100.00.")
    return cell


def _by_id(rows: list[tuple[str, _Row]]) -> dict[str, _Row]:
    if twice := [key for key, times in Counter(key for key, _ in rows).items() if times > 1]:
        raise DaglingsError(f"the student with the id {twice[0]} has two rows. Remove one.")
    return dict(rows)
