"""Reads an author's TOML file into its shape, with an error that says where a mistake is."""

import re
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from daglings.errors import DaglingsError
from daglings.files import read_text

_SEE_THE_GUIDE = "The author's guide shows the format."

_Shape = TypeVar("_Shape")


class _Versioned(Struct, frozen=True):
    version: int


def read_toml(path: Path, shape: type[_Shape], newest_version: int | None = None) -> _Shape:
    """With `newest_version`, the file must have a `version`, and a later one is refused."""
    text = read_text(path)
    try:
        table = msgspec.toml.decode(text)
        # The version comes first, since a newer file's keys would look like mistakes.
        if newest_version and msgspec.convert(table, _Versioned).version > newest_version:
            raise DaglingsError(f"{path} is from a newer Daglings. Upgrade to open it.")
        return msgspec.convert(table, shape)
    except msgspec.DecodeError as error:
        # The line is escaped, since the cause is often hard to see: a no-break space, or a curly quote.
        at = re.search(r"\(at line (\d+),", str(error))
        lines = text.split("\n")
        line = f" The line is {lines[int(at[1]) - 1][:200]!a}." if at else ""
        raise DaglingsError(f"{path} has a mistake: {error}.{line} {_SEE_THE_GUIDE}") from error


def read_tables(path: Path, shape: type[_Shape]) -> dict[str, _Shape]:
    """A file of named tables. Each is converted alone, since msgspec's error does not name a dict's key."""
    tables = {}
    for name, table in read_toml(path, dict[str, object]).items():
        try:
            tables[name] = msgspec.convert(table, shape)
        except msgspec.ValidationError as error:
            raise DaglingsError(f"{path} has a mistake in [{name}]: {error}. {_SEE_THE_GUIDE}") from error
    return tables
