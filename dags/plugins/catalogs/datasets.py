"""smallcat's load and save, with its silent failures made loud."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from catalogs.filters import Filter, where_clause

# pandas and smallcat are slow to import, and Airflow parses a DAG file far more often than it runs it.
if TYPE_CHECKING:
    from pandas import DataFrame
    from smallcat.catalog import Catalog, CatalogEntry

# How the names of Arrow's types begin, for each type that a task may ask for.
_ARROW_TYPES = {
    "str": ("string", "large_string"),
    "int": ("int", "uint"),
    "float": ("double", "float", "decimal", "int", "uint"),
    "date": ("date",),
    "datetime": ("timestamp",),
}


def open_catalog(variable: str) -> Catalog:
    from smallcat.catalog import Catalog

    return Catalog.from_airflow_variable(variable)


def load(
    catalog: Catalog, name: str, columns: Mapping[str, type], filters: Iterable[Filter] = ()
) -> DataFrame:
    """The rows of a dataset that pass the filters. It must have these columns, of these types.

    DuckDB guesses a CSV file's layout, and one bad row can turn the file into a single column,
    or a column of numbers into text.
    """
    _entry(catalog, name)
    # Look before filtering: a filter on a column that was misread fails obscurely, or compares text.
    found = {field.name: str(field.type) for field in catalog.load_arrow(name, where="false").schema}
    if missing := [column for column in columns if column not in found]:
        raise ValueError(
            f"{name} has no column {', '.join(missing)}. It was read as {list(found)}. "
            "If it is a CSV file, look for a row with too many or too few cells."
        )
    for column, kind in columns.items():
        if found[column].startswith(_ARROW_TYPES[kind.__name__]):
            continue
        # A column of empty cells is read as text, and does no harm.
        if len(catalog.load_arrow(name, where=f'"{column}" IS NOT NULL', columns=[column])):
            raise ValueError(
                f"{name}'s column {column} was read as {found[column]}, not as {kind.__name__}. "
                "Look for a cell that is written differently from the rest."
            )
    return catalog.load_pandas(name, where=where_clause(filters))


def save(catalog: Catalog, name: str, frame: DataFrame) -> None:
    """Replace a dataset, unless there is nothing to replace it with."""
    entry = _entry(catalog, name)
    if frame.empty:
        raise ValueError(f"There are no rows to save as {name}, so it is unchanged. Check the filters.")
    base = catalog.get_dataset(name).base_uri or ""
    if base.startswith("file://"):
        Path(f"{base.removeprefix('file://')}/{entry.location}").parent.mkdir(parents=True, exist_ok=True)
    # A filtered frame's index would be saved as a column called __index_level_0__.
    named_index = any(frame.index.names)
    catalog.save_pandas(name, frame.reset_index(drop=not named_index))


def _entry(catalog: Catalog, name: str) -> CatalogEntry:
    if name not in catalog.entries:
        raise ValueError(f"The catalog has no entry {name}. It has: {', '.join(catalog.entries)}.")
    return catalog.entries[name]
