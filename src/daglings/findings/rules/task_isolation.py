"""Code that works under `dag.test()`, but fails on a real worker, where each task is isolated."""

import ast
import re
from collections.abc import Iterator

from daglings.findings.analysis.python import Function, inside, last_name, mentioned, parameters
from daglings.findings.analysis.run import Analysis
from daglings.findings.evidence import Turn
from daglings.findings.rule import Hits, rule

_CHANGERS = {"append", "extend", "add", "update", "insert", "setdefault"}
# A worker refuses each of these calls.
_OPENS_DATABASE = re.compile(
    r"airflow\.(settings\.Session|utils\.(session|db)\.create_session|models\..*DagRun\.find)"
)


@rule("task", "On a real worker: `Direct database access via the ORM is not allowed`")
def database_used_in_task(analysis: Analysis, turn: Turn) -> Hits:
    """A real Airflow 3 worker does not let task code use Airflow's database. `dag.test()` allows it."""
    code, function = analysis.code, analysis.unexecuted_function(turn)
    calls = (
        one for one in inside(function, ast.Call) if _OPENS_DATABASE.fullmatch(analysis.scopes.qualified(one))
    )
    predicted = next((one for one in calls if function and code.always_runs(one, function)), None)
    if site := turn.database_use or code.place(predicted):
        fix = "Ask through the context, as with `ti.get_dr_count(...)` or `ti.xcom_pull(...)`, or use the REST API."
        for model in mentioned(*analysis.expressions(site)) & {"Connection", "Variable"}:
            fix = f"Import `{model}` from `airflow.sdk`, and call `{model}.get(...)`."
        yield (
            analysis.place(turn, site),
            f"`{turn.task.task_id}` queries Airflow's own database. That works under `dag.test()`, and a real "
            "Airflow 3 worker refuses it.",
            fix,
        )


def _outer_names(function: Function) -> set[str]:
    """The names that a function uses, other than its parameters and local variables."""
    names = inside(function, ast.Name)
    own = {name.id for name in names if isinstance(name.ctx, ast.Store)} | {
        one.arg for one in parameters(function)
    }
    declarations: list[ast.Global | ast.Nonlocal] = [
        *inside(function, ast.Global),
        *inside(function, ast.Nonlocal),
    ]
    shared = {name for node in declarations for name in node.names}
    return {name.id for name in names} - (own - shared)


def _changes(analysis: Analysis, function: Function) -> Iterator[ast.Name]:
    outer = _outer_names(function)
    for name in (name for name in inside(function, ast.Name) if name.id in outer):
        up = analysis.code.parent(name)
        is_stored = isinstance(name.ctx, ast.Store) or (
            isinstance(up, ast.Subscript) and up.value is name and isinstance(up.ctx, ast.Store)
        )
        if is_stored or (isinstance(up, ast.Attribute) and up.attr in _CHANGERS):
            yield name


@rule("run", "On a real worker, a global that one task set is empty in the next")
def state_shared_between_tasks(analysis: Analysis, turn: Turn) -> Hits:
    """Under `dag.test()` all tasks share one process. On a real worker each has its own."""
    runners = {one.function: one for one in analysis.turns if one.function}
    if len(runners) < 2:
        return
    functions = {
        function: one.task.task_id for one in runners.values() if (function := analysis.function(one))
    }
    assignments: list[ast.Assign | ast.AnnAssign] = [
        *analysis.code.all(ast.Assign),
        *analysis.code.all(ast.AnnAssign),
    ]
    plain = {
        last_name(node.targets[0] if isinstance(node, ast.Assign) else node.target)
        for node in assignments
        if isinstance(node.value, ast.List | ast.Dict | ast.Set | ast.Constant)
        or last_name(node.value) in ("list", "dict", "set")
    }
    changes = {
        function: [name for name in _changes(analysis, function) if name.id in plain]
        for function in functions
    }
    readers: dict[str, str] = {}
    for function, task_id in functions.items():
        readers |= dict.fromkeys(_outer_names(function) - {name.id for name in changes[function]}, task_id)
    for function, writer in functions.items():
        for name in changes[function]:
            if name.id in readers and writer in analysis.upstream(readers[name.id]):
                yield (
                    analysis.code.place(name),
                    f"`{writer}` changes `{name.id}` for `{readers[name.id]}` to read. That works "
                    "under `dag.test()`, but on a real worker each task has its own process.",
                    "Return the value, and pass it to the next task as an XCom.",
                )
                break
