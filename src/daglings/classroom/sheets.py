"""Reading and writing the CSV files that pass through spreadsheets."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from daglings.classroom.marks import Graded
from daglings.errors import DaglingsError
from daglings.files import read_text

# No gradebook has fewer columns, and a title above one does.
_FEWEST_COLUMNS = 4
_FORMULA = re.compile(r"\s*[=+\-@]\s*\S")


def as_text(cell: str) -> str:
    """A spreadsheet does not compute a cell that starts with an apostrophe."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def write_sheet(rows: Iterable[Sequence[object]]) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer).writerows(rows)
    # Excel reads UTF-8 only after a byte order mark.
    return buffer.getvalue().encode("utf-8-sig")


def read_sheet(path: Path) -> list[list[str]]:
    """The header and the rows under it, all of one width, without empty rows and columns."""
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise DaglingsError(f"{path} is a spreadsheet's own format. Use the CSV file as it was downloaded.")
    text = read_text(path)
    lines = (line for line in text.split("\n") if max(map(line.count, ",;\t|")) >= _FEWEST_COLUMNS - 1)
    separator = max(",;\t|", key=next(lines, "").count)
    try:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        rows = [cells for row in reader if any(cells := [cell.strip() for cell in row])]
    except csv.Error as error:
        raise DaglingsError(f"{path} is not valid CSV ({error}). Download it again.") from error
    start = next((at for at, row in enumerate(rows) if sum(map(bool, row)) >= _FEWEST_COLUMNS), None)
    if start is None:
        raise DaglingsError(f"{path} has no row of headings. Use the CSV file as it was downloaded.")
    named = [column for column, heading in enumerate(rows[start]) if heading]
    return [[row[column] if column < len(row) else "" for column in named] for row in rows[start:]]


def grades_sheet(graded: Graded) -> bytes:
    exercises = [exercise.id for exercise in graded.exercises]
    rows: list[list[object]] = [
        ["student", "lms_id", "late", "score", "max_score", *exercises, "reason", "notes"]
    ]
    for row in graded.rows:
        who = [as_text(row.student), as_text(row.lms_id or ""), "late" if row.late else ""]
        scores = [row.score, row.max_score, *(mark.score for mark in row.marks)]
        rows.append([*who, *scores, row.reason, as_text(" ".join(row.notes))])
    return write_sheet(rows)
