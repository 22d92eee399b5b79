"""A green run that did nothing, or that hides a failure."""

import ast
import re
from datetime import UTC, datetime

from daglings.findings.case import Case
from daglings.findings.code import inside, last_name
from daglings.findings.evidence import Turn
from daglings.findings.kind import Hits, finding


@finding("run", 5, "The run is green, and no task ran", blames_inputs=True)
def date_outside_dag(case: Case, turn: Turn) -> Hits:
    """The logical date is before `start_date` or after `end_date`."""
    run = case.run
    if run.state != "success" or not run.date or not run.tasks or any(task.state for task in run.tasks):
        return
    end = run.settings.get("end_date")
    too_late = end and datetime.fromisoformat(end).astimezone(UTC) < run.date
    name, side = ("end_date", "after") if too_late else ("start_date", "before")
    given = next((word for word in case.code.all(ast.keyword) if word.arg == name), None)
    yield (
        case.code.place(given) or case.place_of(turn, name),
        f"The logical date, {run.date:%Y-%m-%d}, is {side} `{name}`. Airflow ran no task, and called that a success.",
        f"Give `{name}` a fixed date that lets this run in, or run for another date.",
    )


@finding("run", 1, "A `@task` function is not in the graph")
def task_never_called(case: Case, turn: Turn) -> Hits:
    """Decorating a function makes no task. Calling it in the DAG does."""
    if "@task" not in case.all_code or case.run.state != "success" or case.run.tasks:
        return
    # A name alone on its line is a call that lost its brackets.
    used = {name.id for name in case.code.all(ast.Name) if not isinstance(case.code.parent(name), ast.Expr)}
    for function in case.code.functions.values():
        if function.name not in used and any(
            re.match(r"task\b", ast.unparse(one)) for one in function.decorator_list
        ):
            yield (
                case.code.place(function),
                f"`{function.name}` is never called, so the DAG has no tasks.",
                f"Call it inside the DAG: `{function.name}()`.",
            )


@finding("run", 1, "The DAG has no tasks, though you made some")
def operator_outside_dag(case: Case, turn: Turn) -> Hits:
    """An operator made outside the `with DAG` block belongs to no DAG."""
    if case.run.state != "success" or case.run.tasks:
        return
    for call in case.code.all(ast.Call):
        given = {word.arg for word in call.keywords}
        enclosed = any(isinstance(up, ast.With | ast.FunctionDef) for up in case.code.ancestors(call))
        if "task_id" in given and "dag" not in given and not enclosed:
            yield (
                case.code.place(call),
                f"This `{last_name(call)}` is made outside the DAG, so the DAG has no tasks.",
                "Indent it into the `with DAG(...)` block, or pass it `dag=dag`.",
            )


@finding("task", 12, "A task failed, and the run is green", blames_inputs=True)
def failure_hidden_by_last_task(case: Case, turn: Turn) -> Hits:
    """A run takes its state from its last tasks, and this one runs whatever happened before it."""
    task, rule = turn.task, turn.task.settings.get("trigger_rule")
    if case.run.state != "success" or task.downstream or rule not in ("all_done", "one_failed", "all_failed"):
        return
    for failed in [
        name for name in sorted(case.upstream(task.task_id)) if case.tasks[name].state == "failed"
    ][:1]:
        yield (
            case.argument_place(task, "trigger_rule"),
            f"`{failed}` failed, but the run is green. Only the last tasks count, and `{task.task_id}` ran "
            f"anyway, with the rule `{rule}`.",
            f"Make `{task.task_id}` a teardown with `.as_teardown()`, or add a last task that needs `{failed}` to succeed.",
        )


@finding("task", 7, "A program that Python started fails, and the task is green")
def exit_code_ignored(case: Case, turn: Turn) -> Hits:
    """`subprocess.run` and `os.system` do not raise when the program fails."""
    if turn.task.state != "success" or not re.search(r"subprocess|os\.system", case.all_code):
        return
    if not re.search("No such file|not found|Permission denied|Traceback", "\n".join(turn.task.output)):
        return
    for statement in inside(case.function(turn), ast.Expr):
        call = ast.unparse(statement)
        if re.match(r"(subprocess\.(run|call)|os\.system)\(", call) and "check=" not in call:
            yield (
                case.code.place(statement),
                "This program reported an error, but nothing looks at its exit code, so the task succeeded.",
                "Use `subprocess.run(..., check=True)`.",
            )
