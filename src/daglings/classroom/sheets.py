"""Reading and writing the CSV files that pass through spreadsheets."""

import contextlib
import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from daglings.errors import DaglingsError
from daglings.files import read_text

SPREADSHEET_SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers")

_FORMULA = re.compile(r"\s*[=+\-@]\s*\S")
_NUMBER = re.compile(r"[+\-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+\-]\d\d?)?")
_CODE_PAGES = [f"cp{number}" for number in range(1250, 1259)]


def as_text(cell: str) -> str:
    """A spreadsheet does not compute a cell that starts with an apostrophe."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def as_number(cell: str) -> float | None:
    """With a decimal point or a decimal comma."""
    cell = cell.removeprefix("'").replace("\N{MINUS SIGN}", "-")
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


def write_sheet(rows: Iterable[Sequence[object]]) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer).writerows(rows)
    # Excel reads UTF-8 only after a byte order mark.
    return buffer.getvalue().encode("utf-8-sig")


def sheet_text(path: Path, names: Iterable[str]) -> str:
    """The file's text. A Windows code page does not say which it is, so the students' names have to."""
    if path.suffix.lower() in SPREADSHEET_SUFFIXES:
        raise DaglingsError(f"{path} is a spreadsheet's own format. Use the CSV file as it was downloaded.")
    text, content = read_text(path), path.read_bytes()
    if b"\0" in content or content.decode(errors="ignore").encode() == content:
        return text
    known, matches = " ".join(names).casefold(), {}
    for code_page in _CODE_PAGES:
        with contextlib.suppress(UnicodeDecodeError):
            words = set(re.findall(r"\w\w+", (reading := content.decode(code_page)).casefold()))
            matches[reading] = sum(word in known for word in words if not word.isascii())
    best = [reading for reading, count in matches.items() if count and count == max(matches.values())]
    if len(best) != 1:
        raise DaglingsError(
            f"{path} is not in UTF-8, and its encoding is not clear, so its letters could be read wrongly. "
            'Save it again as "CSV UTF-8".'
        )
    return best[0]


def parse_sheet(text: str, is_header: Callable[[list[str]], bool]) -> list[list[str]]:
    """The header and the other rows, padded to one width. Empty if there is no header.

    Above the header, a row with under three cells is a title, and is left out. A longer one was sorted there.
    """
    tables = []
    for separator in ",;\t|":
        with contextlib.suppress(csv.Error):
            rows = _rows(text, separator)
            start = next((at for at, row in enumerate(rows) if is_header(row)), None)
            if start is not None:
                above = [row for row in rows[:start] if sum(map(bool, row)) >= 3]
                tables.append((start, -len(rows[start]), [rows[start], *above, *rows[start + 1 :]]))
    if not tables:
        return []
    width = max(map(len, table := min(tables)[2]))
    return [row + [""] * (width - len(row)) for row in table]


def _rows(text: str, separator: str) -> list[list[str]]:
    def read(lines: str) -> list[list[str]]:
        return list(csv.reader(io.StringIO(lines, newline=""), delimiter=separator, skipinitialspace=True))

    # A spreadsheet that expects another separator shows a row as one cell, and may save that in quotes.
    rows = (read(row[0])[0] if len(row) == 1 and row[0].count(separator) > 2 else row for row in read(text))
    # macOS stores an accent apart from its letter.
    return [
        cells for row in rows if any(cells := [unicodedata.normalize("NFC", cell.strip()) for cell in row])
    ]


def column_names(header: list[str]) -> list[str]:
    """In lower case, with an underscore between words."""
    return ["_".join(re.findall(r"[^\W_]+", cell.casefold())) for cell in header]
