"""What there is to show of a task, as labelled rows. The plain and the rich form both draw these."""

import pprint
import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from daglings.display.labels import MOST_CHARACTERS, clip
from daglings.engine.airflow.notation import in_words, param_in_words
from daglings.record import AssetEvent, Run, TaskRun

_WIDTH = 76
_SHOWN_XCOMS = 30


class Row(NamedTuple):
    label: str
    text: str
    kind: Literal["template", "rendered", "output", "xcom", "minor", "note"]
    """A minor XCom only repeats the last line of the output, or holds a link for Airflow's web UI."""


class _Verbatim(NamedTuple):
    """Text that `pprint` neither quotes nor cuts into pieces."""

    text: str

    def __repr__(self) -> str:
        return self.text


def task_rows(task: TaskRun) -> list[Row]:
    rows = [row for name in task.templates for row in _field_rows(task, name)]
    # The output of the last try has the lines of its own callbacks.
    rows += [
        Row("callback", "\n".join([f"{one.argument}, in try {one.try_number}:", *one.output]), "output")
        for one in task.callbacks
        if one.try_number < task.tries and one.output
    ]
    if task.output:
        rows.append(Row("output", "\n".join(task.output), "output"))
    for key, value in list(task.xcom.items())[:_SHOWN_XCOMS]:
        is_minor = key.startswith("_link_") or (key == "return_value" and [value] == task.output[-1:])
        text = _laid_out(value, []).replace("\n", "\n" + " " * len(f"{key} = "))
        rows.append(Row("xcom", f"{key} = {text}", "minor" if is_minor else "xcom"))
    if len(task.xcom) > _SHOWN_XCOMS:
        rows.append(Row("xcom", f"… and {len(task.xcom) - _SHOWN_XCOMS} more", "minor"))
    rows += [Row("asset event", _event_text(event), "xcom") for event in task.asset_events]
    rows += [Row("blocked", task.blocked, "note")] if task.blocked else []
    return rows + _log_rows(task.log) + [Row("note", note, "note") for note in task.notes]


def run_rows(run: Run) -> list[Row]:
    """What was said outside any task, apart from the output of parsing."""
    printed = [Row("callback", "\n".join(run.callback_output), "output")] if run.callback_output else []
    # A finding says more than Python's warning about the same line.
    explained = tuple(f"{finding.file}:{finding.line}: " for finding in run.findings)
    events = [
        Row(
            "started by",
            _event_text(event) + f", from {event.dag_id}.{event.task_id}" * bool(event.dag_id),
            "xcom",
        )
        for event in run.triggering_events
    ]
    conf = (
        [Row("conf", _laid_out(run.conf, []), "xcom")] if run.conf and run.triggered_by == "operator" else []
    )
    missed = [Row("deadline", f"missed, so Airflow called {name}", "output") for name in run.missed_deadlines]
    return (
        events
        + conf
        + missed
        + printed
        + _log_rows([line for line in run.log if not line.startswith(explained)])
    )


def _event_text(event: AssetEvent) -> str:
    return event.asset + (f" with extra {_laid_out(event.extra, [])}" if event.extra else "")


def _log_rows(log: list[str]) -> list[Row]:
    return [Row("warning", line, "output") for line in log]


def _field_rows(task: TaskRun, name: str) -> Iterator[Row]:
    """A template field that was given a value, and what rendering made of it if that is something else."""
    template = task.templates[name]
    if template in (None, "", [], {}):
        return
    label = f"{name} ({task.template_files[name]})" if name in task.template_files else name
    yield Row(label, _field_text(template, task.upstream), "template")
    rendered = task.rendered.get(name, template)
    if isinstance(template, str) and not isinstance(rendered, str):
        yield Row("rendered", f"{_field_text(rendered, [])}  ({task.rendered_types.get(name)})", "rendered")
    elif str(rendered).strip("\n") != str(template).strip("\n"):
        yield Row("rendered", _field_text(rendered, []), "rendered")


def _field_text(value: Any, upstream: list[str]) -> str:
    if isinstance(value, str):
        # A space at the end decides whether a command is the name of a template file.
        return clip(in_words(value, upstream) or re.sub(r"(\.\w+) \Z", r"\1␣", value).strip("\n"))
    return _laid_out(value, upstream)


def _laid_out(value: Any, upstream: list[str]) -> str:
    """A value as Python writes it, over several lines if it is too long for one."""

    def verbatim(part: Any) -> Any:
        if isinstance(part, dict) and (param := param_in_words(part)):
            return _Verbatim(param)
        if isinstance(part, dict):
            return {key: verbatim(item) for key, item in part.items()}
        if isinstance(part, list):
            return [verbatim(item) for item in part]
        return _Verbatim(in_words(part, upstream) or repr(part)) if isinstance(part, str) else part

    if len(whole := repr(value)) > MOST_CHARACTERS:
        return clip(whole)
    return pprint.pformat(verbatim(value), width=_WIDTH, compact=True, sort_dicts=False)
