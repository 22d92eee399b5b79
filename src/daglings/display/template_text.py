"""Plain text for a rendered template, the context and a schedule."""

import json
import textwrap
from datetime import datetime, tzinfo

from daglings.display import shell
from daglings.display.text import aligned, printable
from daglings.engine.templates import ContextEntry, Forecast, Rendered, ScheduledRun, Template
from daglings.record import Place

NEEDS_DATE = "† does not exist when the run has no logical date"


def date_text(date: datetime | None) -> str:
    return date.isoformat().removesuffix("T00:00:00+00:00") if date else ""


def rendered_text(rendered: Rendered) -> str:
    if rendered.error:
        lines = [
            f"✗ {rendered.error}",
            _marked_line(rendered.place, rendered.spans) if rendered.place else "",
            rendered.advice,
        ]
        return "\n".join(filter(None, lines))
    if rendered.type == "str":
        return rendered.shown
    return f"{rendered.shown}  ({rendered.type})\n{rendered.advice}".rstrip()


def _marked_line(place: Place, spans: list[tuple[int, int]]) -> str:
    label = f"{place.file + ', ' if place.file else ''}line {place.line}: "
    carets = ""
    for start, end in spans:
        carets = carets.ljust(start) + "^" * (end - start)
    line = place.text.replace("\t", " ")
    return f"{label}{line}\n{' ' * len(label)}{carets}".rstrip()


def assumed_text(rendered: Rendered) -> str:
    names = ", ".join(f"{one.kind} {one.name}" for one in rendered.assumed)
    return f"Placeholders stand for values that were not given: {names}."


def playground_text(template: Template, rendered: Rendered, as_shell: bool) -> str:
    given = {"params": template.params, "conf": template.inputs.conf, "variables": template.inputs.variables}
    rows = [("template", template.text)]
    rows += [(name, json.dumps(value, ensure_ascii=False)) for name, value in given.items() if value]
    # Only their ids, since a connection may hold a password.
    rows += [("connections", ", ".join(template.inputs.connections))] if template.inputs.connections else []
    rows += [("logical date", date_text(template.inputs.date) or "none")]
    rows += [("rendering", "native")] if template.native else []
    rows += [("result", rendered_text(rendered))]
    rows += [("assumed", assumed_text(rendered))] if rendered.assumed else []
    if as_shell and rendered.type == "str":
        rows.append(("shell words", _words_text(shell.split(rendered.shown))))
    return printable(f"Template playground. In JupyterLab, the result follows as you type.\n{aligned(rows)}")


def _words_text(split: shell.ShellWords) -> str:
    lines = [
        " ".join(f"[{one.text}]" if one.kind == "word" else one.text for one in line) for line in split.lines
    ]
    effects = [
        f"! {one.text} {', '.join(one.effects)}" for line in split.lines for one in line if one.effects
    ]
    return "\n".join([*lines, *effects, *([f"✗ {split.problem}"] if split.problem else [])])


def context_text(entries: list[ContextEntry], search: str) -> str:
    """Attributes are left out, since many of them differ from run to run."""
    listed = [one for one in entries if one.kind == "variable" or (search and one.kind != "attribute")]
    rows = [[one.kind, one.name + " †" * one.needs_date, one.type, _value_text(one)] for one in listed]
    heading = f"matching {search!r}" if search else "that a template can use"
    blocks = [f"Context explorer: names {heading}. In JupyterLab, you can search them all.", _table(rows)]
    blocks += [f"  {NEEDS_DATE}"] if any(one.needs_date for one in listed) else []
    for kind in () if search else ("macro", "filter", "function"):
        names = ", ".join(one.name for one in entries if one.kind == kind)
        blocks.append(textwrap.fill(f"{kind}s: {names}", 96, initial_indent="  ", subsequent_indent="    "))
    return printable("\n".join(filter(None, blocks)))


def _value_text(entry: ContextEntry) -> str:
    if not entry.is_plain:
        return entry.usage
    return f"{entry.usage} → {entry.value}" if entry.usage else entry.value


def clock_text(date: datetime, zone: tzinfo) -> str:
    return f"{date.astimezone(zone):%Y-%m-%d %H:%M %Z}"


def interval_text(run: ScheduledRun) -> str:
    start, end = run.interval
    hours = (end - start).total_seconds() / 3600
    return f"{round(hours, 2):g} h, to {end:%Y-%m-%d %H:%M}" if hours else "zero width"


def forecast_text(forecast: Forecast, heading: str, template: str, zone: tzinfo) -> str:
    if forecast.problem:
        return printable(f"Schedule timeline: {heading}\n  ✗ {forecast.problem}")
    rows = [["run starts", "logical date (UTC)", "data interval (UTC)", template]]
    for run in forecast.runs:
        value = f"✗ {run.rendered.error}" if run.rendered.error else run.rendered.shown
        rows.append(
            [clock_text(run.run_after, zone), f"{run.logical_date:%Y-%m-%d %H:%M}", interval_text(run), value]
        )
    return printable(f"Schedule timeline: {heading} · {forecast.timetable}\n{_table(rows)}")


def _table(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).replace("\n", "↵") for row in rows]
    return "\n".join(f"  {line}".rstrip() for line in lines)
