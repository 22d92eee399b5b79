"""The template widgets: the playground, the context explorer and the schedule timeline."""

import json
import re
import zoneinfo
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any

import ipywidgets

from daglings.course.practice import with_services
from daglings.display.template_html import context_html, forecast_html, playground_html
from daglings.display.template_text import context_text, date_text, forecast_text, playground_text
from daglings.engine.templates import ContextEntry, Schedule, Template, explore, forecast, matching, render
from daglings.errors import DaglingsError, did_you_mean
from daglings.inputs import parse_date, parse_object
from daglings.notebook import widgets
from daglings.notebook.widgets import LiveForm, field, optional_date, switch
from daglings.record import COURSE_DATE, Inputs

_USUAL_DATE = date_text(COURSE_DATE)

_SUGGESTED = (
    "0 6 * * *",
    "30 1 * * *",
    "0 9 * * 1-5",
    "0 */6 * * *",
    "@daily",
    "@monthly",
    "timedelta(hours=36)",
)


class Playground(LiveForm):
    def __init__(
        self,
        template: str,
        given: dict[str, Any],
        date: str | None,
        native: bool,
        shell: bool,
        placeholders: bool,
    ) -> None:
        self.template = field("template", template, "{{ ds }}", ipywidgets.Textarea, rows=4)
        self.given = {
            name: field(name, _as_json(name, value), '{"name": "value"}', ipywidgets.Textarea, rows=1)
            for name, value in given.items()
        }
        self.date = field("logical date", "" if date is None else str(date), "none")
        self.native = switch("native rendering", native)
        self.whitespace = switch("show whitespace", False)
        self.shell = switch("shell words", shell)
        self.placeholders = switch("placeholders", placeholders)
        # Each field with a preset value gets its own row. The others share one.
        super().__init__(
            [self.template],
            *([self.given[name]] for name, value in given.items() if value),
            [*(self.given[name] for name, value in given.items() if not value), self.date],
            [self.native, self.whitespace, self.shell, self.placeholders],
        )

    def views(self) -> tuple[str, str]:
        given = {name: parse_object(one.value.strip() or "{}", name) for name, one in self.given.items()}
        for name, connection in given["connections"].items():
            if not isinstance(connection, str | dict):
                raise DaglingsError(
                    f'The connection {name} must be a URI such as "postgres://db.example/tides", '
                    'or an object such as {"conn_type": "postgres", "host": "db.example"}.'
                )
        inputs = Inputs(
            date=optional_date(self.date.value),
            conf=given["conf"],
            variables=given["variables"],
            connections=given["connections"],
        )
        template = Template(
            text=self.template.value,
            params=given["params"],
            native=self.native.value,
            placeholders=self.placeholders.value,
            inputs=with_services(inputs),
        )
        rendered = render(template)
        return (
            playground_text(template, rendered, self.shell.value),
            playground_html(rendered, self.whitespace.value, self.shell.value),
        )


def _as_json(name: str, value: Any) -> str:
    try:
        return json.dumps(value, ensure_ascii=False) if value else ""
    except (TypeError, ValueError) as error:
        raise DaglingsError(f"{name} must hold only text, numbers, lists and dicts: {error}.") from None


@widgets.plain_errors()
def playground(
    template: str = "{{ ds }}",
    params: dict[str, Any] | None = None,
    conf: dict[str, Any] | None = None,
    variables: dict[str, Any] | None = None,
    date: str | None = _USUAL_DATE,
    native: bool = False,
    shell: bool = False,
    connections: dict[str, Any] | None = None,
    placeholders: bool = True,
) -> None:
    """Show a template to edit. `date=None` is a run with no logical date; `shell` shows Bash's words.

    With `placeholders`, a value that was not given is shown by its name, and causes no error.
    """
    given = {"params": params, "conf": conf, "variables": variables, "connections": connections}
    Playground(template, given, date, native, shell, placeholders).show()


class Explorer(LiveForm):
    def __init__(self, search: str) -> None:
        self.search = field("search", search, "part of a name")
        self.date = field("logical date", _USUAL_DATE, "none")
        self._explored: tuple[str, list[ContextEntry]] | None = None
        super().__init__([self.search, self.date])

    def views(self) -> tuple[str, str]:
        date, search = self.date.value, self.search.value.strip()
        if self._explored is None or self._explored[0] != date:
            self._explored = date, explore(with_services(Inputs(date=optional_date(date))))
        entries = matching(self._explored[1], search)
        return context_text(entries, search), context_html(entries)


@widgets.plain_errors()
def context_explorer(search: str = "") -> None:
    """Show the variables, macros and filters whose names hold any of the words in `search`."""
    Explorer(search).show()


class Timeline(LiveForm):
    def __init__(self, schedule: str, timezone: str, start: str, template: str, intervals: bool) -> None:
        self.schedule = field("schedule", schedule, "0 6 * * *", ipywidgets.Combobox, options=_SUGGESTED)
        self.timezone = field("time zone", timezone, "UTC", ipywidgets.Combobox, options=_zone_names())
        self.start = field("start date", start, "2025-03-10")
        self.template = field("template", template, "{{ ds }}")
        self.intervals = switch("data intervals", intervals)
        super().__init__([self.schedule, self.timezone], [self.start, self.intervals], [self.template])

    def views(self) -> tuple[str, str]:
        text, template, zone = (
            self.schedule.value.strip(),
            self.template.value,
            _zone(self.timezone.value.strip()),
        )
        schedule = Schedule(
            text=text,
            every=_interval(text),
            timezone=zone.key,
            start=_start(self.start.value),
            template=template,
            intervals=self.intervals.value,
        )
        runs = forecast(schedule)
        return forecast_text(runs, f"{text} in {zone}", template, zone), forecast_html(runs, template, zone)


@cache
def _zone_names() -> tuple[str, ...]:
    return tuple(sorted(zoneinfo.available_timezones()))


def _zone(name: str) -> zoneinfo.ZoneInfo:
    if name not in _zone_names():
        near = did_you_mean(name, _zone_names()) or " Write one such as Europe/London."
        raise DaglingsError(f"There is no time zone called {name!r}.{near}")
    return zoneinfo.ZoneInfo(name)


def _start(typed: str) -> datetime:
    """The start date. One without an offset is a local time in the chosen zone."""
    start = parse_date(typed)
    has_offset = start.tzinfo is not UTC or typed.strip().upper().endswith(("Z", "+00:00"))
    return start if has_offset else start.replace(tzinfo=None)


def _interval(schedule: str) -> timedelta | None:
    """The value of a schedule that is written as `timedelta(hours=6)`."""
    if not (call := re.fullmatch(r"(?:datetime\.)?timedelta\((.*)\)", schedule)):
        return None
    try:
        pairs = (argument.split("=") for argument in call[1].split(","))
        return timedelta(**{unit.strip(): float(amount) for unit, amount in pairs})
    except (TypeError, ValueError, OverflowError):
        raise DaglingsError(
            f"Cannot read {schedule}. Write one such as timedelta(days=1, hours=12)."
        ) from None


@widgets.plain_errors()
def timeline(
    schedule: str | timedelta = "0 6 * * *",
    timezone: str = "UTC",
    start: str = "2025-03-10",
    template: str = "{{ ds }}",
    intervals: bool = False,
) -> None:
    """Draw a schedule's first runs. With `intervals`, each run covers the time since the one before."""
    text = repr(schedule).removeprefix("datetime.") if isinstance(schedule, timedelta) else schedule
    Timeline(text, timezone, str(start), template, intervals).show()
