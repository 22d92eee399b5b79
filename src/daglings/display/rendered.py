"""Plain text for `daglings render`: each task's fields, whole, and what was assumed."""

import copy
import json
from collections.abc import Iterator
from typing import Any

from daglings.display.labels import count, moment
from daglings.display.text import aligned, assumptions_text, finding_text, printable
from daglings.engine.airflow.notation import in_words
from daglings.record import Error, RenderedDag, RenderedFile, TaskRun

_WIDTH = 76
# Airflow's names for languages that Pygments knows by another.
_LEXERS = {"hql": "sql", "doc_md": "md", "python_callable": "py"}


def rendered_text(result: RenderedFile, *, colour: bool = False, traceback: bool = False) -> str:
    blocks = []
    for dag in result.dags:
        blocks.append(printable(_heading(dag)))
        blocks += [_task_text(task, colour, traceback) for task in dag.tasks]
    closing = []
    if result.error:
        closing.append(f"✗ {result.file} was not rendered\n{aligned([_error_row(result.error, traceback)])}")
    closing += [assumptions_text(result.all_assumed), *(f"Note: {note}" for note in result.notes)]
    return "\n\n".join(
        [*blocks, *map(printable, filter(None, [*closing, *map(finding_text, result.findings)]))]
    )


def _heading(dag: RenderedDag) -> str:
    parts = [dag.dag_id, count(len(dag.tasks), "task"), f"{dag.run_type.replace('_', '-')} run"]
    parts.append(f"logical date {moment(dag.date)}" if dag.date else "no logical date")
    if len(set(dag.data_interval)) > 1:
        parts.append("data interval " + " to ".join(map(moment, dag.data_interval)))
    return " · ".join(parts)


def _error_row(error: Error, traceback: bool) -> tuple[str, str]:
    lines = [error, error.place, traceback and error.traceback]
    return "error", printable("\n".join(str(line) for line in lines if line))


def _task_text(task: TaskRun, colour: bool, traceback: bool) -> str:
    rows = []
    for name, value, language in _parts(task):
        text = printable(value_text(value).strip("\n"))
        rows.append((printable(name), _highlighted(text, language) if colour else text))
    if task.error:
        rows.append(_error_row(task.error, traceback))
    rows += [("note", printable(note)) for note in task.notes]
    heading = printable(f"{'✗' if task.error else '✓'} {task.name} · {task.operator}")
    return f"{heading}\n{aligned(rows)}".rstrip()


def _parts(task: TaskRun) -> Iterator[tuple[str, Any, str]]:
    """Each value that is not empty, with its label and its language."""
    renderers = task.settings.get("template_fields_renderers") or {}
    for name, value in _without_repeats(task.rendered).items():
        language = _LEXERS.get(given := str(renderers.get(name, "text")), given)
        if isinstance(value, str) and value:
            yield name, in_words(value, []) or value, language
        elif isinstance(value, list) and "sql" in language:
            yield from ((f"{name}[{index}]", statement, language) for index, statement in enumerate(value))
        elif value not in (None, "", [], {}):
            yield name, value, "json"


def _without_repeats(fields: dict[str, Any]) -> dict[str, Any]:
    """Airflow stores a nested value that has a renderer twice: in its field, and under its own dotted name."""
    fields = copy.deepcopy(fields)
    for name in [name for name in fields if "." in name]:
        *parents, last = name.split(".")
        holder = value_at(fields, parents)
        if isinstance(holder, dict) and last in holder:
            holder[last] = "«shown below»"
    return fields


def value_at(value: Any, path: list[str]) -> Any:
    """The value that these keys or indexes lead to, or None."""
    for step in path:
        if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def value_text(value: Any) -> str:
    """Text as it is, and any other value as JSON."""
    if isinstance(value, str):
        return value
    line = json.dumps(value, ensure_ascii=False)
    return line if len(line) <= _WIDTH else json.dumps(value, ensure_ascii=False, indent=2)


def _highlighted(text: str, language: str) -> str:
    from pygments import highlight
    from pygments.formatters import TerminalFormatter
    from pygments.lexers import get_lexer_by_name
    from pygments.token import Token
    from pygments.util import ClassNotFound

    try:
        lexer = get_lexer_by_name(language, stripnl=False, ensurenl=False)
    except ClassNotFound:
        return text
    # A lexer takes a placeholder's marks for errors.
    formatter = TerminalFormatter()
    formatter.colorscheme = formatter.colorscheme | {Token.Error: ("magenta", "brightmagenta")}
    return str(highlight(text, lexer, formatter))
