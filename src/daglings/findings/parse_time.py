"""Work done while the file is parsed, which belongs to the run."""

import ast
import re

from daglings.findings import jinja
from daglings.findings.case import Case
from daglings.findings.code import inside, is_operator, last_name, text_of
from daglings.findings.evidence import Turn
from daglings.findings.kind import Hits, finding
from daglings.record import GRADER_DAG


@finding(
    "run", 6, "The file fails to load without a variable or a connection, or asks for one at every parse"
)
def lookup_at_parse_time(case: Case, turn: Turn) -> Hits:
    """A variable or a connection is fetched at the top level of the file, or in an operator's `__init__`."""
    for lookup in turn.lookups:
        place = case.place(turn, lookup.site)
        statement = case.code.statement(place)
        function = case.code.function_around(statement) if statement else None
        bases = [last_name(base) for base in getattr(case.code.parent(function), "bases", ())]
        is_hook = any(base.endswith("Hook") for base in bases)
        in_constructor = (
            function and function.name == "__init__" and (is_hook or any(map(is_operator, bases)))
        )
        # A grader's DAG may call the learner's functions at its top level.
        if function and not in_constructor and GRADER_DAG in case.evidence.modules:
            continue
        message = f"This fetches the {lookup.what} {case.show(lookup.name)} while the file is parsed, "
        if jinja.tags(lookup.name):
            message += "before Jinja has rendered its name."
        else:
            message += "which Airflow does again and again, long before any run."
        if in_constructor:
            later, lesson = ("the method that needs it", 11) if is_hook else ("`execute`", 10)
            yield place, message, f"Only store the name in `__init__`, and fetch it in {later}.", lesson
        else:
            accessor = "var.value" if lookup.what == "variable" else "conn"
            yield (
                place,
                message,
                f"Fetch it inside a task, or in a template with `{accessor}[{lookup.name!r}]`.",
            )


@finding("run", 8, "`'XComArg' object is not iterable`, or `no context was found`, as the file loads")
def run_value_at_parse_time(case: Case, turn: Turn) -> Hits:
    """A task's result, or the context, is used in the DAG's body, before there is a run."""
    if turn.failure.type == "TypeError" and re.search(r"'\w*XComArg'", turn.failure.message):
        yield (
            case.failure_place(turn),
            "At parse time, calling a task gives only a placeholder for its result, and this uses it as the value.",
            "Pass the result to another task and use it there. To have a task for each item, use `.expand()`.",
        )
    elif "Current context was requested" in turn.failure.message:
        yield (
            case.failure_place(turn),
            "This asks for the context while the file is parsed, when there is no run.",
            "Ask for it inside a task, or use a template.",
        )


@finding("run", 5, "Every run, even a rerun of an old date, uses today's date")
def clock_read_at_parse_time(case: Case, turn: Turn) -> Hits:
    """`datetime.now()` in a template field is worked out at each parse, and has nothing to do with the run."""
    for task in case.tasks.values() if re.search(r"\.(now|today|utcnow)\(", case.all_code) else ():
        given = (case.code.argument(task.place, field) for field in task.templates)
        for value in (value for word in given for value in case.code.values_of(word)):
            for call in () if inside(value, ast.Lambda) else inside(value, ast.Call):
                if last_name(call) in ("now", "today", "utcnow") and not case.is_in_a_task(call):
                    yield (
                        case.code.place(call),
                        f"`{ast.unparse(call)}` is the time at which the file is parsed. `{task.task_id}` gets "
                        "that, whichever date its run is for.",
                        "Use the run's own date: `{{ ds }}` or `{{ logical_date }}`.",
                    )


@finding("run", 3, "The run's conf is ignored, and a param keeps its default")
def params_read_at_parse_time(case: Case, turn: Turn) -> Hits:
    """`dag.params` is read while the file is parsed, when there is no run and no conf."""
    if ".params" not in case.all_code:
        return
    code = case.code
    dags = {
        last_name(item.optional_vars)
        for item in code.all(ast.withitem)
        if last_name(item.context_expr) == "DAG"
    }
    dags |= {last_name(node.targets[0]) for node in code.all(ast.Assign) if last_name(node.value) == "DAG"}
    for node in code.all(ast.Attribute):
        if node.attr != "params" or not isinstance(node.value, ast.Name) or node.value.id not in dags:
            continue
        read = code.parent(node)
        read = code.parent(read) if last_name(read) == "get" else read
        key = next(filter(None, map(text_of, inside(read, ast.Constant))), None)
        if not isinstance(read, ast.Subscript | ast.Call) or isinstance(
            getattr(read, "ctx", None), ast.Store
        ):
            continue
        pasted = isinstance(code.parent(read), ast.FormattedValue | ast.BinOp)
        if key and "params" not in code.keyword_around(node) and (pasted or key in case.run.conf):
            yield (
                code.place(node),
                f"`{node.value.id}.params` holds only the default of `{key}`, so a run's conf cannot change this.",
                f"Read it at run time: `{{{{ params.{key} }}}}` in a template, or `params[{key!r}]` in a task.",
            )
