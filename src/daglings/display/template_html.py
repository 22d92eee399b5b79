"""HTML for a rendered template, the context and a schedule."""

import re
from datetime import UTC, datetime, time, timedelta, tzinfo
from itertools import groupby
from typing import Any

from daglings.display import html, shell, template_text
from daglings.engine.templates import ContextEntry, Forecast, Rendered

_SIGNS = {" ": "·", "\t": "→", "\n": "↵", "\r": "␍"}
_MOST_SIGNS = 10_000
_MOST_TICKS = 8


def _page(template: str, **values: Any) -> str:
    return html.styled(template, words=template_text, **values)


def playground_html(rendered: Rendered, whitespace: bool, as_shell: bool) -> str:
    text = rendered.shown
    # Splitting at a group puts the white space at the odd places.
    pieces = re.split(r"(\s)", text, maxsplit=_MOST_SIGNS) if whitespace else [text]
    signed = [(piece, _SIGNS.get(piece, "␣") if odd % 2 else "") for odd, piece in enumerate(pieces)]
    split = shell.split(rendered.shown) if as_shell and rendered.type == "str" else None
    return _page("playground.html", rendered=rendered, pieces=signed, as_shell=as_shell, split=split)


def context_html(entries: list[ContextEntry]) -> str:
    in_order = sorted(entries, key=lambda entry: entry.kind != "variable")
    groups = [(kind, list(group)) for kind, group in groupby(in_order, lambda entry: entry.kind)]
    return _page("context.html", groups=groups)


def forecast_html(forecast: Forecast, template: str, zone: tzinfo) -> str:
    if forecast.problem:
        return html.styled("note.html", text=f"✗ {forecast.problem}", tone="bad")
    first, last = forecast.runs[0].interval[0], forecast.runs[-1].run_after

    def across(date: datetime) -> str:
        """A time's horizontal position, in percent. The margins leave room for the markers."""
        share = (date - first) / (last - first) if last > first else 0.5
        return f"{4 + 92 * share:.2f}"

    ticks = _midnights(first, last, zone)
    return _page("timeline.html", forecast=forecast, source=template, zone=zone, across=across, ticks=ticks)


def _midnights(first: datetime, last: datetime, zone: tzinfo) -> list[datetime]:
    """Local midnights between two times. Some are skipped if there are too many to label."""
    day = first.astimezone(zone).date()
    days = (last.astimezone(zone).date() - day).days + 1
    steps = range(0, days, -(-days // _MOST_TICKS))
    midnights = [datetime.combine(day + timedelta(step), time(), zone) for step in steps]
    return [one for one in midnights if first <= one.astimezone(UTC) <= last]
