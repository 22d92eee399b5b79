"""The evidence under a failed check: the inputs, both sides of the comparison, the request, and any error."""

import re
import textwrap
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode

from daglings.grading import ran_with
from daglings.grading.report import CheckCase, GradedRun, Rows
from daglings.record import Error, Run, TaskRun

_LABEL_WIDTH = 11
_SHOWN_LINES = 12
_SHOWN_INPUT_LINES = 5
_SHOWN_CHARS = 300
_SHOWN_FAILURES = 2
_SHOWN_OUTPUT = 3
# A task that is meant to fail may raise any error but these.
_NEVER_MEANT = ("NameError", "UnboundLocalError", "AttributeError", "TypeError", "KeyError", "UndefinedError")


def describe(case: CheckCase, right: Run | None = None, *, any_design: bool = False) -> str:
    """`right` is a right answer's run on the same inputs. The errors that it has too were meant to happen.

    With `any_design`, such an error may be in a task with another id.
    """
    rows = list(case.verdict)
    if case.runs:
        graded = case.runs[-1]
        rows += _refused_request(graded, right) + _errors(case, right, any_design)
        rows += _callback_error(graded, right)
        if not case.is_about_the_graph and not (graded.run.state == "broken" and graded.run.dag_id is None):
            rows = [("ran with", ran_with.describe(graded.inputs)), *_input_file(graded), *rows]
    return "\n".join(_row(label, text) for label, text in rows if text)


def concerned_tasks(case: CheckCase) -> list[TaskRun]:
    """The tasks that the failed statement names, with those upstream of them, or else all."""
    run = case.runs[-1].run
    named = set(re.findall(r"""["']([^"']+)["']""", case.asserted)).intersection(run.task_ids)
    named = named.union(*map(run.waits_for, named))
    return [task for task in run.tasks if task.task_id in named] or run.tasks


def requests_of(run: Run) -> list[dict[str, Any]]:
    return [request for report in run.services.values() for request in report.get("requests", [])]


def request_line(request: dict[str, Any]) -> str:
    query = urlencode(sorted(request["query"].items()), safe="{}/: ", quote_via=lambda text, *_: str(text))
    return f"{request['method']} {request['path']}?{query}".removesuffix("?")


def _input_file(graded: GradedRun) -> Rows:
    """The one text file that the run was given, or the only one of several that its tasks name."""
    texts = {name: data for name, data in graded.inputs.data.items() if data and b"\0" not in data}
    if len(texts) > 1:
        named = str([(task.rendered, str(task.error)) for task in graded.run.tasks])
        texts = {name: data for name, data in texts.items() if name in named}
    if len(texts) != 1:
        return []
    [(name, data)] = texts.items()
    lines = data.decode(errors="backslashreplace").removesuffix("\n").split("\n")
    return [
        ("input", "\n  ".join([f"{name}:", *(one if one == one.strip() else repr(one) for one in lines)]))
    ]


def _planned_statuses(graded: GradedRun) -> set[int]:
    """The HTTP errors that the grader told a practice service to answer with."""
    scenarios = [one for one in graded.inputs.services.values() if isinstance(one, dict)]
    faults = [fault for one in scenarios for fault in (one.get("always"), *one.get("faults", []))]
    return {fault for fault in faults if isinstance(fault, int)}


def _refused_request(graded: GradedRun, right: Run | None) -> Rows:
    planned = _planned_statuses(graded) | {one["status"] for one in (requests_of(right) if right else [])}
    for request in requests_of(graded.run):
        if (status := request["status"] or 0) >= HTTPStatus.BAD_REQUEST and status not in planned:
            sent = request_line(request)
            if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
                sent += f"   Authorization: {request.get('authorization') or '(not sent)'}"
            return [("you sent", sent), ("the answer", f"{status} {HTTPStatus(status).phrase}")]
    return []


def _errors(case: CheckCase, right: Run | None, any_design: bool) -> Rows:
    graded, shown = case.runs[-1], "\n".join(text for _, text in case.verdict)
    rows = [("error", _describe_error(graded.run.error, graded))] if graded.run.error else []
    alike: dict[str, list[TaskRun]] = {}
    # A grader's DAG may hold several trials, of which some are meant to fail.
    tasks = concerned_tasks(case) if graded.is_graders_dag else graded.run.tasks
    for task in [*tasks, *(task for run in graded.run.other_runs for task in run.tasks)]:
        name = None if any_design and not graded.is_graders_dag else task.name
        if task.error and task.state == "failed" and not _is_planned(name, task.error, graded, right):
            alike.setdefault(_describe_error(task.error, graded), []).append(task)
    for error, (task, *others) in list(alike.items())[:_SHOWN_FAILURES]:
        is_graders = graded.is_graders_dag and not (task.place and task.place.file in graded.own_files)
        who = "The grader's task " * is_graders + task.name + f" and {len(others)} more" * bool(others)
        rows.append(("error", f"{who} failed. {error}"))
        # An exit code says nothing of the cause, and the command's last lines often do.
        if "BashOperator" in task.lineage and task.output and task.output[-1] not in shown:
            rows.append(("it printed", "\n".join(task.output[-_SHOWN_OUTPUT:])))
    return rows


def callback_errors(run: Run) -> list[tuple[str, Error]]:
    """Each error in a callback, with the callback's name in words."""
    owners = [(task.name, task.callback_errors) for task in run.tasks] + [("the DAG", run.callback_errors)]
    return [(f"The {one.argument} of {owner}", one.error) for owner, errors in owners for one in errors]


def _callback_error(graded: GradedRun, right: Run | None) -> Rows:
    """It changes no state, so nothing else in the evidence would show it."""
    planned = {name for name, _ in callback_errors(right)} if right else set()
    found = [(name, error) for name, error in callback_errors(graded.run) if name not in planned]
    return [("error", f"{name} failed. {_describe_error(error, graded)}") for name, error in found[:1]]


def _is_planned(name: str | None, error: Error, graded: GradedRun, right: Run | None) -> bool:
    """`name` is the task that must have an error in the right run, or None for any task."""
    if right:
        tasks = (one for run in right.all_runs for one in run.tasks if name in (None, one.name))
        planned = next((one.error for one in tasks if one.error), None)
        return planned is not None and (error.type == planned.type or error.type not in _NEVER_MEANT)
    return error.type == "HTTPError" and error.message[:3] in map(str, _planned_statuses(graded))


def _describe_error(error: Error, graded: GradedRun) -> str:
    first, newline, rest = re.sub(r"\n\s*\n", "\n", str(error)).partition("\n")
    place = f" ({found})" if (found := graded.place_of(error)) else ""
    # A later line may point at a column of the one above it, so the place does not follow those.
    return first + newline + rest + place if first.endswith(":") else first + place + newline + rest


def _row(label: str, text: str) -> str:
    lines = [line if len(line) <= _SHOWN_CHARS else f"{line[:_SHOWN_CHARS]}…" for line in text.split("\n")]
    most = _SHOWN_INPUT_LINES if label in ("ran with", "input") else _SHOWN_LINES
    if len(lines) > most + 1:
        lines[most:] = [f"… and {len(lines) - most} more lines"]
    return label.ljust(_LABEL_WIDTH) + textwrap.indent("\n".join(lines), " " * _LABEL_WIDTH)[_LABEL_WIDTH:]
