"""Finds the header by the columns that are wanted, and holds every later row to it."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import IO

from strict_csv.values import Value, converter

SEPARATORS = ",;\t|"
LINES_ABOVE_HEADER = 20


class BadFile(ValueError):
    """The file cannot be read without guessing. Trying again will not help."""


def read_rows(
    file: IO[bytes],
    columns: Mapping[str, type],
    *,
    name: str,
    encoding: str = "utf-8-sig",
    decimal: str = ".",
) -> Iterator[tuple[Value, ...]]:
    """Yield the values of `columns`, in that order, for each row. Empty text or an empty number is None.

    The file's own order and letter case of columns do not matter, and its other columns are ignored.
    `name` stands for the file in errors.
    """
    marked_utf16 = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    file.seek(0)
    with io.TextIOWrapper(file, encoding="utf-16" if marked_utf16 else encoding, newline="") as lines:
        try:
            yield from _typed_rows(lines, columns, name, decimal)
        except UnicodeError:
            raise BadFile(
                f"{name} is not {encoding.removesuffix('-sig')} text. "
                'Save it as UTF-8, or pass its encoding, such as encoding="cp1252".'
            ) from None


def _labels(cells: Iterable[str]) -> list[str]:
    return [re.sub(r"[\s-]+", "_", cell.strip().casefold()) for cell in cells]


def _find_header(lines: Iterator[str], wanted: list[str], name: str) -> tuple[int, str, list[str]]:
    """The header's line number, its separator and its labels."""
    missing = wanted
    for number, line in enumerate(islice(lines, LINES_ABOVE_HEADER + 1), 1):
        for separator in SEPARATORS:
            labels = _labels(next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True)))
            missing = min(missing, [label for label in wanted if label not in labels], key=len)
            if missing:
                continue
            if repeated := [label for label in wanted if labels.count(label) > 1]:
                raise BadFile(f"{name}, line {number}: two columns are called {repeated[0]}. Rename one.")
            return number, separator, labels
    raise BadFile(f"{name} needs a header that names {', '.join(wanted)}. Not found: {', '.join(missing)}.")


def _typed_rows(
    lines: Iterator[str], columns: Mapping[str, type], name: str, decimal: str
) -> Iterator[tuple[Value, ...]]:
    wanted = _labels(columns)
    header_line, separator, labels = _find_header(lines, wanted, name)
    places = [labels.index(label) for label in wanted]
    converters = [converter(kind, decimal) for kind in columns.values()]
    # Spreadsheets end lines with separators for columns that hold nothing.
    width = max(place for place, label in enumerate(labels, 1) if label)
    # Without `strict`, a quote that is never closed swallows the rest of the file.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)

    def bad(problem: str) -> BadFile:
        return BadFile(f"{name}, line {header_line + reader.line_num}: {problem}.")

    try:
        for row in reader:
            cells = [cell.rstrip("\0").strip() for cell in row]
            if not any(cells):
                continue
            if len(cells) < width or any(cells[width:]):
                raise bad(f"the header has {width} cells and this row has {len(cells)}: {row}")
            values = []
            for label, place, convert in zip(wanted, places, converters, strict=True):
                try:
                    values.append(convert(cells[place]))
                except ValueError as expected:
                    raise bad(f"{label} is {cells[place]!r}. It should be {expected}") from None
            yield tuple(values)
    except csv.Error as error:
        raise bad(f"{error}. Look for a stray quote at or above this line") from None
