"""Render one template, as Airflow would for a task's field."""

from typing import Any

from msgspec import Struct

from daglings.engine import standby
from daglings.errors import DaglingsError
from daglings.record import Error, Inputs

MAX_CHARACTERS = 50_000


class Template(Struct, frozen=True, kw_only=True, tag=True):
    text: str
    params: dict[str, Any] = {}
    native: bool = False
    inputs: Inputs = Inputs()
    files: dict[str, str] = {}
    """Templates that it may include or import."""


class Spot(Struct, frozen=True):
    """Where a template failed."""

    file: str | None
    """None for the template itself, as against one that it includes."""
    line: int
    text: str
    """The whole of that line."""
    spans: list[tuple[int, int]]
    """The columns at which each suspect part of the line starts and ends."""


class Rendered(Struct, frozen=True):
    value: Any = None
    """As Airflow stores a rendered field: JSON, with secrets masked."""
    type: str = ""
    error: Error | None = None
    shown: str = ""
    """Text as it is, and any other value as Python writes it."""
    spot: Spot | None = None
    advice: str = ""
    """What to try after a mistake, such as a near name."""


def check_length(text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise DaglingsError(
            f"This template has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}. "
            "Render a part of it."
        )


def render(template: Template) -> Rendered:
    check_length(template.text)
    try:
        return standby.ask(template, Rendered, template.inputs, template.files)
    except standby.Unanswered as problem:
        return Rendered(error=problem.error)
