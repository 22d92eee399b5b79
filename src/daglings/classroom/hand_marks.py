"""The marks file, in which the instructor sets or adjusts marks and adds comments."""

import re
from pathlib import Path
from typing import NamedTuple

from daglings.classroom.marks import TOTAL, ClassMarks, HandMark, StudentMarks, points
from daglings.classroom.roster import name_words, names_agree
from daglings.classroom.sheets import as_number, as_text, column_names, parse_sheet, sheet_text, write_sheet
from daglings.errors import DaglingsError, did_you_mean

# A spreadsheet would save these as numbers or dates, and so change them.
_LOOKS_NUMERIC = re.compile(r"0\d+|\d{12,}|\d+([-/.,eE]\d+)+")
_ROUNDED = re.compile(r"\d[.,]?\d*E\+\d+")
_FORMULA_ERROR = re.compile(r"#[^\W\d_]+[?!]|Err:\d+")


class _MarksRow(NamedTuple):
    student: str = ""
    lms_id: str = ""
    exercise: str = ""
    mark: str = ""
    adjustment: str = ""
    comment: str = ""


def empty_marks_file(graded: ClassMarks) -> bytes:
    """A row for each student's total, and one for each exercise that has no mark."""
    rows = [
        _MarksRow(_kept_as_text(row.student), _kept_as_text(row.who.lms_id or ""), name)
        for row in graded.rows
        for name in (*(mark.result.id for mark in row.marks if mark.score is None), TOTAL)
    ]
    return write_sheet([_MarksRow._fields, *rows])


def _kept_as_text(cell: str) -> str:
    return f"'{cell}" if _LOOKS_NUMERIC.fullmatch(cell) else as_text(cell)


def apply_marks_file(path: Path, graded: ClassMarks) -> None:
    """Add its marks to the class's. Any row that is not clear stops the grading, so that none is lost."""
    marked: set[tuple[str, str, bool]] = set()
    rows = [(row, _members(row, graded)) for row in _read(path, graded)]
    # A group's rows come first, so that a member's own mark replaces the group's.
    for row, members in sorted(rows, key=lambda pair: not pair[1]):
        try:
            _check_cells(row)
            for student in members or [_student(row, graded)]:
                target = (student.student, _apply(row, student, graded), bool(members))
                if row.mark:
                    if target in marked:
                        raise DaglingsError("an earlier row gives a mark for this too. Keep one of them.")
                    marked.add(target)
        except DaglingsError as error:
            who = ", ".join(filter(None, [row.student or row.lms_id or "nobody", row.exercise]))
            raise DaglingsError(f"{path}, in the row for {who}: {error}") from None


def _read(path: Path, graded: ClassMarks) -> list[_MarksRow]:
    text = sheet_text(path, [row.student for row in graded.rows])
    table = parse_sheet(text, lambda row: len(set(column_names(row)) & set(_MarksRow._fields)) >= 2)
    if text.count('"') % 2 and any("\n" in cell for row in table for cell in row):
        raise DaglingsError(
            f"{path} has a quote that is never closed, which hides the rows after it. Close it."
        )
    if not table and text.strip():
        raise DaglingsError(f"{path} needs a row of headings: {', '.join(_MarksRow._fields)}.")
    header, *rows = table or [[]]
    columns = column_names(header)
    for at, column in enumerate(columns):
        is_unknown = column not in _MarksRow._fields or column in columns[:at]
        if is_unknown and (cell := next((row[at] for row in rows if row[at]), None)):
            raise DaglingsError(
                f"{path} has {cell!r} in column {at + 1}, which would not be read. "
                f"Use each of these columns at most once, and no other: {', '.join(_MarksRow._fields)}."
            )
    found = (_MarksRow(**{key: cell for key, cell in zip(columns, row, strict=True) if cell}) for row in rows)
    return [row for row in found if row.mark or row.adjustment or row.comment or _has_other_separator(row)]


def _has_other_separator(row: _MarksRow) -> bool:
    """Whether some of the row's cells were read as one."""
    is_one_cell = not row.exercise and len(re.findall(r"[,;\t]", "".join(row))) > 1
    return is_one_cell or row.comment.startswith(";")


def _check_cells(row: _MarksRow) -> None:
    if _has_other_separator(row):
        raise DaglingsError(
            "its cells are not separated as the headings are. If a spreadsheet shows each row in one cell, "
            "split that column at the commas, with Data > Text to Columns."
        )
    if as_number(row.comment) is not None:
        raise DaglingsError(
            f"the comment is only a number, {row.comment}. Move it to its column. "
            "If it is the end of a number with a decimal comma, write that with a point."
        )
    if _FORMULA_ERROR.fullmatch(row.comment):
        raise DaglingsError("a spreadsheet took the comment for a formula. Start it with a letter.")


def _members(row: _MarksRow, graded: ClassMarks) -> list[StudentMarks]:
    words = name_words(row.student)
    is_group = words and not row.lms_id
    return [one for one in graded.rows if name_words(one.who.group) == words] if is_group else []


def _student(row: _MarksRow, graded: ClassMarks) -> StudentMarks:
    name, key = row.student.removeprefix("'"), re.sub(r"[.,]0+$", "", row.lms_id.removeprefix("'"))
    found = [one for one in graded.rows if _is_same_name(name, one.student)]
    if with_id := [one for one in graded.rows if one.who.lms_id == key]:
        # The name guards against a row that was half changed, or a column that was sorted alone.
        found = [one for one in with_id if one in found or (not found and _could_be(name, one))]
        if not found:
            advice = 'Correct the name or the id. If its letters have changed, save the file as "CSV UTF-8".'
            raise DaglingsError(f"the id {key} is {with_id[0].student}'s. {advice}")
    elif len(found) > 1 and not (name.isdigit() and name == row.student):
        found = [one for one in found if one.student == name] or found
    if len(found) == 1:
        return found[0]
    if _ROUNDED.fullmatch(name or key):
        raise DaglingsError("a spreadsheet has rounded this number. Type it again, with a ' before it.")
    near = did_you_mean(name, [one.student for one in graded.rows])
    problem = "several students have this name" if found else "no student has this name or id"
    raise DaglingsError(f"{problem}.{near} Copy the name and the id from grades.csv.")


def _is_same_name(name: str, other: str) -> bool:
    """In any order and case, and without the leading zeros that a spreadsheet drops from a student's number."""
    first, second = (sorted(name_words(one.lstrip("0"))) for one in (name, other))
    return name == other or (bool(first) and first == second)


def _could_be(name: str, student: StudentMarks) -> bool:
    names = [student.student, *(hand_in.name for hand_in in student.who.hand_ins)]
    return any(names_agree(name, other) for other in names)


def _apply(row: _MarksRow, student: StudentMarks, graded: ClassMarks) -> str:
    """Returns the id of the exercise that the row is for, or `total`."""
    name = "_".join(name_words(row.exercise.removesuffix(".py")))
    marks = {"_".join(name_words(mark.result.id)): mark for mark in student.marks}
    if name != TOTAL and name not in marks:
        choices = ", ".join([TOTAL, *(exercise.id for exercise in graded.exercises)])
        raise DaglingsError(f"the exercise must be one of: {choices}.")
    if row.mark and row.adjustment:
        raise DaglingsError("give a mark or an adjustment. For both, use two rows.")
    target = student if name == TOTAL else marks[name]
    most = student.max_score if name == TOTAL else marks[name].result.max_score
    before = target.by_hand or HandMark()
    target.by_hand = HandMark(
        mark=_number(row.mark, "mark", 0, most) if row.mark else before.mark,
        adjustment=points(before.adjustment + _number(row.adjustment or "0", "adjustment", -most, most)),
        comment=" ".join(filter(None, [before.comment, row.comment])),
    )
    return name


def _number(cell: str, column: str, least: int, most: int) -> float:
    number = as_number(cell)
    # In a spreadsheet, a mark of +1 becomes 1. Elsewhere its sign shows that an adjustment was meant.
    is_signed_mark = column == "mark" and cell.startswith("+")
    # The most is 0 if the grader did not load, and then no total is given.
    if number is None or is_signed_mark or (most and not least <= number <= most):
        raise DaglingsError(
            f"the {column} is {cell!r}. Make it a number of points from {least} to {most}, "
            "in a cell that is not formatted as a date or a percentage."
        )
    return points(number)
