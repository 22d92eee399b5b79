"""Builds smallcat's `where`, which is raw SQL, out of parts that cannot change its meaning."""

import re
from collections.abc import Iterable
from datetime import date

Filter = tuple[str, str, str | float | date]
"""A column, a comparison and a value, such as ("date", ">=", "2012-01-01")."""

COMPARISONS = ("=", "!=", "<", "<=", ">", ">=")


def where_clause(filters: Iterable[Filter]) -> str | None:
    """A condition that holds when every filter does."""
    return " AND ".join(_condition(*parts) for parts in filters) or None


def _condition(column: str, comparison: str, value: str | float | date) -> str:
    if not re.fullmatch(r"\w+", column):
        raise ValueError(f"{column!r} is not a plain column name. Use letters, digits and _.")
    if comparison not in COMPARISONS:
        raise ValueError(f"{comparison!r} is not a comparison. Use one of {' '.join(COMPARISONS)}.")
    # DuckDB casts quoted text to the column's type, so numbers and dates can be quoted too.
    # smallcat hands the clause to SQLAlchemy, which would take :word for a parameter.
    text = str(value).replace("'", "''").replace(":", r"\:")
    return f"\"{column}\" {comparison} '{text}'"
