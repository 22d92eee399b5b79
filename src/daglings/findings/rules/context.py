"""Mistakes in using the task's context from Python, and data intervals of zero width."""

import ast
import re

from daglings.findings.analysis import jinja
from daglings.findings.analysis.names import OWNERS, closest, removed_advice, undated_advice
from daglings.findings.analysis.python import (
    Function,
    inside,
    key_read,
    last_name,
    mentioned,
    parameters,
    required_parameters,
    text_of,
    texts_in,
)
from daglings.findings.analysis.run import Analysis
from daglings.findings.analysis.unexecuted import (
    context_reads,
    context_uses,
    passed_arguments,
    undefined_names,
)
from daglings.findings.analysis.values import as_dict, is_a
from daglings.findings.evidence import Turn
from daglings.findings.rule import Hits, rule

_NOT_GIVEN = {*jinja.REMOVED_NAMES, *OWNERS} - {"start_date"}
_LOGGERS = {"print", "debug", "info", "warning"}
_ENDS = ("data_interval_start", "data_interval_end")


def _read_name(node: ast.AST) -> str | None:
    """`a`, for any of `a`, `dag_run.a` and `context["a"]`."""
    return text_of(node.slice) if isinstance(node, ast.Subscript) else last_name(node)


def _advice(analysis: Analysis, turn: Turn, name: str) -> tuple[str, str, str | None] | None:
    if name in jinja.REMOVED_NAMES:
        return *removed_advice(name), None
    if name in jinja.DATED_NAMES and analysis.run.date is None:
        return undated_advice(analysis.run, name, in_template=False)
    if name in turn.params:
        return (
            f"`{name}` is a param, and not a name in the context.",
            f"Take `params`, and read `params[{name!r}]`.",
            None,
        )
    if name in OWNERS:
        return (
            f"The context has no `{name}` of its own. It belongs to `{OWNERS[name][0]}`.",
            f"Take `{OWNERS[name][0]}` from the context, and read `{OWNERS[name][0]}.{name}`.",
            None,
        )
    if meant := closest(name, turn.task.templates.get("op_kwargs") or ()) or closest(name, turn.names):
        return (
            f"The task is given nothing called `{name}`, but it is given `{meant}`.",
            "Use the same name in both places.",
            None,
        )
    return None


def _parameter_not_given(analysis: Analysis, turn: Turn, function: Function, name: str) -> Hits:
    place = analysis.code.place(next((one for one in parameters(function) if one.arg == name), None))
    advice, needs = _advice(analysis, turn, name), f"`{function.name}` needs `{name}`"
    if name == "context":
        message = "Airflow passes the context's names one by one, and none is `context`."
        yield place, message, "Write `**context`."
    elif advice and name not in turn.params and (advice[2] or not turn.task.templates.get("op_kwargs")):
        yield place, *advice
    elif turn.task.operator.startswith("@") and not advice:
        yield turn.task.place, f"{needs}, and this call does not give it.", "Pass it in the call."
    else:
        fix = advice[1] if advice else f'Pass it: `op_kwargs={{"{name}": ...}}`.'
        yield analysis.argument_place(turn.task, "op_kwargs"), f"{needs}, and the task does not give it.", fix


def _is_logged(analysis: Analysis, node: ast.AST) -> bool:
    return any(last_name(outer) in _LOGGERS for outer in analysis.code.ancestors(node))


def _not_given_if_executed(analysis: Analysis, turn: Turn) -> Hits:
    """What the function of a task that was only rendered is sure to ask for, and not to get."""
    code, function = analysis.code, analysis.function(turn)
    undated = jinja.DATED_NAMES - turn.names if analysis.run.date is None else set()
    lacking = {*_NOT_GIVEN, *undated, *turn.params} - turn.names
    asked: dict[ast.expr, str] = {
        node: name
        for node, name in context_reads(analysis, turn).items()
        if name in lacking and isinstance(node, ast.Subscript)
    }
    # `get`, or a parameter of a `@task`, gives `None` for a date that the run does not have.
    for node, name in context_uses(analysis, turn, *undated).items() if undated else ():
        up = code.parent(node)
        is_pasted = isinstance(up, ast.FormattedValue) and not _is_logged(analysis, node)
        has_default = isinstance(node, ast.Name) and function and _has_own_default(function, node.id)
        if (is_pasted or isinstance(up, ast.Attribute | ast.BinOp)) and not has_default:
            asked.setdefault(node, name)
    if function and (passed := passed_arguments(analysis, turn)) and not function.decorator_list:
        given = {*turn.names, *passed[1], "templates_dict"}
        if missing := [one for one in required_parameters(function, passed[0]) if one not in given]:
            yield from _parameter_not_given(analysis, turn, function, missing[0])
            return
    for name in sorted(set(asked.values())):
        first = min((node for node in asked if asked[node] == name), key=lambda node: node.lineno)
        if advice := _advice(analysis, turn, name):
            yield code.place(first), *advice


def _has_own_default(function: Function, name: str) -> bool:
    """Whether a parameter has a default other than `None`."""
    declared = function.args
    by_position = zip(
        reversed([*declared.posonlyargs, *declared.args]), reversed(declared.defaults), strict=False
    )
    pairs = (*by_position, *zip(declared.kwonlyargs, declared.kw_defaults, strict=True))
    return any(one.arg == name and default and ast.unparse(default) != "None" for one, default in pairs)


@rule(
    "failure",
    "`KeyError: 'execution_date'`, or `missing 1 required positional argument`",
    is_predictable=True,
)
def not_in_context(analysis: Analysis, turn: Turn) -> Hits:
    """Python code asks the context for a name that was removed, is misspelt, or needs a logical date."""
    if not turn.failure.type:
        yield from _not_given_if_executed(analysis, turn)
        return
    failure, function, error = analysis.diagnosis(turn), analysis.function(turn), turn.failure.message
    if turn.failure.type == "KeyError":
        holders = {"context", "ctx", "get_current_context"}
        holders |= {function.args.kwarg.arg} if function and function.args.kwarg else set()
        name = error.strip("'")
        for node in (one for one in inside(failure.statement, ast.Subscript) if text_of(one.slice) == name):
            is_context = last_name(node.value) in holders or "ti" in (
                as_dict(failure.value(node.value)) or ()
            )
            if is_context and (advice := _advice(analysis, turn, name)):
                yield analysis.code.place(node), *advice
    elif found := re.match(rf"missing a required argument: '({'|'.join(_NOT_GIVEN)})'", error):
        for task in filter(None, (analysis.task_called(call.node) for call in failure.calls)):
            yield from _parameter_not_given(analysis, turn, task, found[1])
    elif function and (found := re.search(r"(\w+)\(\) missing \d+ required .*?'(\w+)'", error)):
        if found[1] == function.name and turn.function and not turn.failure.site:
            yield from _parameter_not_given(analysis, turn, function, found[2])
    elif failure.operation and is_a(failure.operation.operand.value, type(None)):
        # A parameter's default, or `get`, has stood in for the name.
        made = analysis.assigned(failure.operation.operand.node)
        name = "" if isinstance(made, ast.Call | ast.Attribute) else last_name(made)
        name = texts_in(made)[0] if last_name(made) == "get" and texts_in(made) else name
        is_asked = mentioned(made) & {"context", "kwargs", *(one.arg for one in inside(function, ast.arg))}
        is_known = name in jinja.DATED_NAMES | _NOT_GIVEN and not key_read(made)
        if is_asked and is_known and (advice := _advice(analysis, turn, name)):
            yield analysis.failure_place(turn), *advice


@rule("failure", "`NameError: name 'ds' is not defined`", is_predictable=True)
def context_name_in_python(analysis: Analysis, turn: Turn) -> Hits:
    """The context's names exist in templates and as a task's arguments, and are not Python globals."""
    places = {node.id: analysis.code.place(node) for node in undefined_names(analysis, turn)}
    if found := re.match(r"name '(\w+)' is not defined", turn.failure.message):
        places = {found[1]: analysis.failure_place(turn)}
    for name in sorted(places.keys() & jinja.AIRFLOW_NAMES - {"task", "dag", "conn", "var"}):
        yield (
            places[name],
            f"Python looked for `{name}` here, but it is a name in the run's context.",
            f"Add `{name}` to the function's parameters."
            if turn.task.task_id
            else f"Leave it to Jinja: write `{{{{ {name} }}}}` in a plain string, with no `f`.",
        )


@rule("task", "`data_interval_start` and `data_interval_end` are the same")
def empty_data_interval(analysis: Analysis, turn: Turn) -> Hits:
    """In Airflow 3, a cron string or a `timedelta` gives a data interval of zero width."""
    if not turn.empty_interval or "Trigger" not in analysis.run.settings.get("timetable", ""):
        return
    nodes = [node for node, _ in analysis.expressions_of(turn)]
    if not {*_ENDS} <= set(map(_read_name, nodes)):
        return
    moved = [
        node.left
        for node in nodes
        if isinstance(node, ast.BinOp)
        and isinstance(node.op, ast.Add | ast.Sub)
        and _read_name(node.right) not in _ENDS
        and not isinstance(node.right, ast.Constant)
    ]
    moved += [
        node.value for node in nodes if isinstance(node, ast.Attribute) and node.attr in ("add", "subtract")
    ]
    schedule = next(iter(analysis.scopes.dag_arguments("schedule")), None)
    is_named = schedule and last_name(analysis.scopes.definition(schedule.value)).endswith("Timetable")
    # A zero-width interval is intended if the DAG names a trigger timetable, or moves one of the ends.
    if schedule and not is_named and not any(_read_name(node) in _ENDS for node in moved):
        delta = "Delta" in analysis.run.settings["timetable"]
        yield (
            analysis.code.place(schedule),
            f"With this schedule, the data interval starts and ends at the same instant. `{turn.task.task_id}` "
            "uses both ends, so its window is empty.",
            "Use "
            f"`{'DeltaDataIntervalTimetable(...)' if delta else 'CronDataIntervalTimetable(..., timezone=...)'}`, "
            "from `airflow.sdk`, as the schedule.",
        )
