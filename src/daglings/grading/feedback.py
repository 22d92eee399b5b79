"""Words for a failed check: the input, what was expected, what came, and any error."""

import json
import textwrap
from typing import Any, NamedTuple

from daglings.grading.submission import CouldNotRun
from daglings.record import COURSE_DATE, GRADER_DAG, Error, Inputs, NoSuchTask, Request, Run

_LABEL_WIDTH = 11
_SHOWN_LINES = 12
_SHOWN_CHARS = 300
_EXPECTATIONS = {"==": "", "is": "", "!=": "anything but ", "is not": "anything but ", "in": "one of "}
_EXPECTATIONS |= {">": "more than ", ">=": "at least ", "<": "less than ", "<=": "at most "}


class Comparison(NamedTuple):
    operator: str
    left: Any
    right: Any


def is_about_the_answer(failure: BaseException, runs: list[tuple[Request, Run]]) -> bool:
    """False when the grader or the engine is at fault."""
    # `verify` shows that a grader copes with right answers, so tripping over a record means a wrong one.
    tripped = isinstance(failure, LookupError | TypeError | ValueError | AttributeError | FileNotFoundError)
    return isinstance(failure, AssertionError) or (tripped and bool(runs))


def explain(failure: BaseException, comparison: Comparison | None, runs: list[tuple[Request, Run]]) -> str:
    rows: list[tuple[str, str]] = []
    request, run = runs[-1] if runs else (None, None)
    if request and run and not (run.state == "broken" and run.dag_id is None):
        rows.append(("ran with", _describe_inputs(request.inputs)))
    if isinstance(failure, CouldNotRun):
        pass
    elif isinstance(failure, NoSuchTask | FileNotFoundError):
        rows.append(("problem", str(failure)))
    elif not isinstance(failure, AssertionError):
        rows.append(("problem", f"The result is not in the form that the task asks for ({failure!r})."))
    else:
        rows += _describe_comparison(comparison) if comparison else []
        # pytest puts the grader's own message first, and then source code, which learners do not see.
        rows.append(("note", f"\n{failure}".partition("\nassert ")[0].strip().replace("\n  ", "\n")))
    if run:
        rows += [("error", _describe_error(run.error))] if run.error else []
        failed = [task for task in run.tasks if task.error and task.state == "failed"][:2]
        rows += [
            ("error", f"{task.name} failed. {_describe_error(task.error)}") for task in failed if task.error
        ]
    return "\n".join(_row(label, text) for label, text in rows if text)


def _row(label: str, text: str) -> str:
    lines = [line if len(line) <= _SHOWN_CHARS else f"{line[:_SHOWN_CHARS]}…" for line in text.split("\n")]
    if len(lines) > _SHOWN_LINES:
        lines[_SHOWN_LINES:] = [f"… and {len(lines) - _SHOWN_LINES} more lines"]
    return label.ljust(_LABEL_WIDTH) + textwrap.indent("\n".join(lines), " " * _LABEL_WIDTH)[_LABEL_WIDTH:]


def _describe_error(error: Error) -> str:
    return f"{error} ({error.place})" if error.place and error.file != GRADER_DAG else str(error)


def _describe_inputs(inputs: Inputs) -> str:
    def show(value: Any) -> str:
        return json.dumps(value, ensure_ascii=False, default=str)

    parts = [f"{key} = {show(value)}" for key, value in inputs.conf.items()]
    if inputs.date is None:
        parts.append("no logical date")
    elif inputs.date != COURSE_DATE:
        parts.append(f"logical date {inputs.date.isoformat(' ').removesuffix(' 00:00:00+00:00')}")
    if inputs.run_after:
        parts.append(f"run_after {inputs.run_after.isoformat(' ')}")
    parts += [f"variable {key} = {show(value)}" for key, value in inputs.variables.items()]
    parts += [f"connection {key} = {show(value)}" for key, value in inputs.connections.items()]
    parts += [f"{key} service set to {show(value)}" for key, value in inputs.services.items()]
    parts += [f"answer to {key} = {show(value)}" for key, value in inputs.answers.items()]
    parts += [f"${key} = {show(value)}" for key, value in inputs.env.items()]
    parts += [f"files {', '.join(map(show, inputs.data))}"] if inputs.data else []
    return "\n".join(parts)


def _describe_comparison(comparison: Comparison) -> list[tuple[str, str]]:
    """Graders write what they got on the left, except in `part in whole`."""
    operator, left, right = comparison
    if operator == "not in" or (operator == "in" and not isinstance(right, tuple)):
        wanted = "to find" if operator == "in" else "not to find"
        return [("expected", f"{wanted} {_show(left, exact=True)}"), ("got", _show(right, exact=False))]
    # Quotes and escapes are noise, unless they are the only way to see the difference.
    exact = type(left) is not type(right) or _show(left, False).split() == _show(right, False).split()
    return [("expected", _EXPECTATIONS.get(operator, "") + _show(right, exact)), ("got", _show(left, exact))]


def _show(value: Any, exact: bool) -> str:
    if isinstance(value, set | frozenset):
        return ", ".join(sorted(map(str, value))) or "(none)"
    if not exact and isinstance(value, list) and all(isinstance(line, str) for line in value):
        value = "\n".join(value)
    return (value or "(nothing)") if isinstance(value, str) and not exact else repr(value)
