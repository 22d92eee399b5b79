"""What a live run and its client say to each other about people."""

import json
from typing import Any

from msgspec import Struct

from daglings.errors import DaglingsError
from daglings.inputs import parse_object

# While this file is in a live run's folder, the run is waiting for a person and is not timed.
WAITING_FILE = "waiting"


class Question(Struct, frozen=True, kw_only=True):
    """A human-in-the-loop task that is waiting, with its fields as Airflow rendered them."""

    name: str
    asked_at: float
    subject: str
    body: str = ""
    options: list[str]
    defaults: list[str] = []
    multiple: bool = False
    fields: dict[str, Any] = {}
    """The form's fields, and the values that they start with."""
    descriptions: dict[str, str] = {}
    text_fields: list[str] = []
    """Those that take text. The others take JSON."""
    refusal: str = ""
    """Why Airflow refused the last answer."""
    refusals: int = 0

    def as_typed(self, field: str) -> str:
        value = self.fields[field]
        return "" if value is None else str(value) if field in self.text_fields else json.dumps(value)

    def value_of(self, field: str, typed: str) -> Any:
        if not typed and self.fields[field] is None:
            return None
        if field in self.text_fields:
            return typed
        try:
            return parse_object(f'{{"value": {typed}}}', field)["value"]
        except DaglingsError:
            raise DaglingsError(f'Write {field} as JSON, such as 2.5, true or ["a", "b"].') from None


class Page(Struct, frozen=True):
    """A web page in which a practice service wants something done."""

    what: str
    address: str


class Wanted(Struct, frozen=True):
    """Everything that a person could now do. Each of these replaces the last."""

    questions: list[Question] = []
    pages: list[Page] = []
