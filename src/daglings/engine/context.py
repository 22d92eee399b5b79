"""Everything that a template can name, as a running task finds it."""

from typing import Literal

from msgspec import Struct

from daglings.engine import standby
from daglings.errors import EngineError
from daglings.record import Inputs

Kind = Literal["variable", "attribute", "macro", "filter", "function"]


class Exploration(Struct, frozen=True, tag=True):
    """The question to which a list of entries is the answer."""


class Entry(Struct, frozen=True, kw_only=True):
    kind: Kind
    name: str
    usage: str = ""
    """The expression that gave the value, or else a function's arguments."""
    type: str = ""
    value: str = ""
    is_plain: bool = False
    """The value is data such as text or a date, and not an object that differs from run to run."""
    about: str = ""
    needs_date: bool = False


def explore(inputs: Inputs) -> list[Entry]:
    try:
        return standby.ask(Exploration(), list[Entry], inputs)
    except standby.Unanswered as problem:
        raise EngineError(f"Airflow could not list the context: {problem.error}") from None


def matching(entries: list[Entry], search: str) -> list[Entry]:
    """The entries with any of these words in their name, or failing that in their description."""
    words = search.lower().replace(",", " ").split()
    if not words:
        return [entry for entry in entries if entry.kind != "attribute"]
    named = [entry for entry in entries if any(word in entry.name.lower() for word in words)]
    return named or [entry for entry in entries if any(word in entry.about.lower() for word in words)]
