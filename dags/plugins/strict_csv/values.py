"""Turns a cell's text into a value. Each function's ValueError says what the cell should look like."""

import re
from collections.abc import Callable
from datetime import date, datetime
from functools import partial

Value = str | int | float | date | datetime | None

# Stricter than float(), which also takes nan, inf and 1_000.
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?")


def _integer(text: str) -> int:
    if not re.fullmatch(r"[+-]?\d+", text):
        raise ValueError("a whole number, written in digits alone")
    return int(text)


def _number(text: str, decimal: str) -> float:
    other_mark = "," if decimal == "." else "."
    if other_mark in text:
        raise ValueError(
            f'a number such as 1234{decimal}5. For 1234{other_mark}5, pass decimal="{other_mark}"'
        )
    if not _NUMBER.fullmatch(plain := text.replace(",", ".").replace("\N{MINUS SIGN}", "-")):
        raise ValueError(f"a number such as 1234{decimal}5, or an empty cell if there is none")
    return float(plain)


def _moment(text: str) -> datetime:
    # Only the year-first order has one reading: 01/02/2012 is in January or in February.
    try:
        moment = datetime.fromisoformat(text.replace("/", "-"))
    except ValueError:
        raise ValueError("a date with the year first, such as 2012-01-31 or 2012-01-31 18:30") from None
    if moment.tzinfo:
        raise ValueError("a date or time with no time zone, since the column cannot keep one")
    return moment


def _day(text: str) -> date:
    moment = _moment(text)
    if moment.time() != datetime.min.time():
        raise ValueError("a date with no time of day")
    return moment.date()


def converter(kind: type, decimal: str) -> Callable[[str], Value]:
    converters: dict[type, Callable[[str], Value]] = {
        str: str,
        int: _integer,
        float: partial(_number, decimal=decimal),
        date: _day,
        datetime: _moment,
    }
    if kind not in converters:
        raise TypeError(f"A column's type is str, int, float, date or datetime, not {kind!r}.")
    convert = converters[kind]
    # A reading may be missing. A row with no date is no reading at all, but a total or a footnote.
    return convert if kind in (date, datetime) else lambda text: convert(text) if text else None
