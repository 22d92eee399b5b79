"""An operator's method, or a task's callable, that Airflow cannot call."""

import ast
import re

from daglings.findings import jinja
from daglings.findings.case import Case, class_name, closest, is_sensor
from daglings.findings.code import Function, inside, is_operator, last_name
from daglings.findings.evidence import Turn
from daglings.findings.kind import Hits, finding


@finding("failure", 9, "`execute() got an unexpected keyword argument 'context'`")
def method_without_context(case: Case, turn: Turn) -> Hits:
    """`execute` or `poke` does not take the context."""
    pattern = r"(\w+)\.(execute|poke)\(\) (got an unexpected keyword argument 'context'|takes \d|missing \d|got mult)"
    if (found := re.match(pattern, turn.failure.message)) and not turn.failure.site:
        yield (
            case.code.place(case.code.member(found[1], found[2])),
            f"Airflow calls `{found[1]}.{found[2]}` with one argument, `context`, and this signature does not fit.",
            f"Write `def {found[2]}(self, context):`. Other values belong in `__init__`.",
        )


@finding("failure", 9, "`NotImplementedError`, or `Override me`")
def method_missing(case: Case, turn: Turn) -> Hits:
    """The operator has no `execute`, or the sensor no `poke`."""
    if turn.failure.site or not (
        turn.failure.type == "NotImplementedError" or "Override me" in turn.failure.message
    ):
        return
    name = class_name(turn.task)
    wanted = "poke" if is_sensor(turn.task) else "execute"
    if (owner := case.code.classes.get(name)) and not case.code.member(name, wanted):
        methods = {node.name: node for node in inside(owner, ast.FunctionDef)}
        slip = methods.get(wanted) or methods.get(closest(wanted, methods, 0.6) or "run")
        yield (
            case.code.place(slip or owner),
            f"`{name}` has no `{wanted}` method, and that is the one that Airflow calls.",
            f"Put the work in `def {wanted}(self, context):`, directly inside the class.",
        )


@finding("run", 9, "`python_callable` param must be callable")
def callable_was_called(case: Case, turn: Turn) -> Hits:
    """`python_callable=work()` runs the function at parse time, and passes on its result."""
    if not turn.failure.type:
        return
    functions = {function.name: function for function in case.code.functions.values()}
    failed_at = case.failure_place(turn)
    for word in case.code.all(ast.keyword):
        name = last_name(word.value)
        if word.arg == "python_callable" and isinstance(word.value, ast.Call) and name in functions:
            refused = "callable" in turn.failure.message and failed_at in case.code.span(
                case.code.parent(word) or word
            )
            met_jinja = any(tag in turn.failure.message for tag in jinja.tags(case.code.source(word)))
            if refused or met_jinja or f"{name}() missing" in turn.failure.message:
                yield (
                    case.code.place(word),
                    f"The brackets call `{name}` while the file is parsed. The operator gets its result, "
                    "not the function.",
                    f"Write `python_callable={name}`, and give any arguments in `op_kwargs`.",
                )


@finding(
    "failure", 9, "`got an unexpected keyword argument`, or `takes 1 positional argument but 2 were given`"
)
def arguments_do_not_fit(case: Case, turn: Turn) -> Hits:
    """`op_args` does not match the function. A string there is spread into its letters."""
    found = re.search(r"(\w+)\(\) (takes .* given|got multiple values .*)", turn.failure.message)
    if found and turn.function and not turn.failure.site:
        is_text = isinstance(turn.task.templates.get("op_args"), str)
        yield (
            case.argument_place(turn.task, "op_args"),
            "`op_args` is a string, so each of its letters became an argument."
            if is_text
            else f"The task's arguments do not fit `{found[1]}`, which {found[2]}.",
            "Give `op_args` a list, with one item for each of the function's parameters.",
        )


@finding("task", 9, "An operator made inside a task never runs, or runs with its Jinja unrendered")
def operator_inside_task(case: Case, turn: Turn) -> Hits:
    """Only an operator made at parse time is a task, and only a task has its fields rendered."""
    if not turn.task.place or (
        not turn.function and "__init__" not in case.all_code and "execute" not in case.all_code
    ):
        return
    function = case.function(turn)
    if not isinstance(function, Function) or "render_template" in case.code.source(function):
        return
    for call in inside(function, ast.Call):
        if is_operator(name := last_name(call)) and any(word.arg == "task_id" for word in call.keywords):
            run_by_hand = any(last_name(other) in ("execute", "poke") for other in inside(function, ast.Call))
            if not run_by_hand or "{{" in case.code.source(call):
                effect = "never renders its templates" if run_by_hand else "never runs it"
                yield (
                    case.code.place(call),
                    f"This `{name}` is made while `{turn.task.task_id}` is running. It is not a task of the "
                    f"DAG, so Airflow {effect}.",
                    "Make it in the DAG's body, as a task of its own. For a command, `@task.bash` also works.",
                )
