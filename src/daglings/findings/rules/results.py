"""What a task's function returns or fails to raise, when Airflow cannot use it."""

import ast
import re

from daglings.findings.analysis.python import inside, last_name, mentioned, returns_a_value
from daglings.findings.analysis.run import Analysis
from daglings.findings.evidence import Turn
from daglings.findings.rule import Hits, rule

# For each kind of task that acts on its function's result: what `None` does, and what to return.
_ACTING_ON_RESULT = {
    "_BashDecoratedOperator": ("there is no command to run", "the command, as text"),
    "ShortCircuitOperator": ("every task after it is skipped", "the condition"),
    "BranchMixIn": ("every branch is skipped", "the id of the task to follow"),
}


@rule("failure", "`Cannot serialize object of type ...`")
def xcom_not_serialisable(analysis: Analysis, turn: Turn) -> Hits:
    """An XCom is stored as JSON, and this value has no JSON form."""
    if found := re.search(r"cannot serialize object of type <class '([\w.<>]+)'", turn.failure.message, re.I):
        name = found[1].rpartition(".")[2]
        # These have causes of their own: an exception that is not raised, and a `@task` given to an operator.
        if name.endswith(("Error", "Exception")) or (name == "function" and not analysis.function(turn)):
            return
        returns = sorted(
            inside(analysis.function(turn), ast.Return),
            key=lambda node: (name in mentioned(node), node.lineno),
        )
        place = (
            analysis.code.place(returns[-1])
            if returns and not turn.failure.site
            else analysis.failure_place(turn)
        )
        yield (
            place,
            f"`{turn.task.task_id}` pushes a value of the class `{name}`, which Airflow cannot store as an XCom.",
            "Turn it into a list first, with `list(...)`."
            if re.search("generator|Lazy|^dict_|^(map|filter|zip|range)$", name)
            else "Return plain data, such as a dict or a list. For anything large, write a file and return its path.",
        )


@rule("task", "A branch or a short circuit skips everything, or `@task.bash` has no command")
def nothing_returned(analysis: Analysis, turn: Turn) -> Hits:
    """These tasks act on what their function returns, and this one has no `return`."""
    function = analysis.function(turn) if turn.function and not turn.failure.site else None
    for name in _ACTING_ON_RESULT.keys() & set(turn.task.lineage):
        if function and not returns_a_value(function) and not inside(function, ast.Return):
            effect, wanted = _ACTING_ON_RESULT[name]
            yield (
                analysis.code.place(function),
                f"`{function.name}` returns nothing, so {effect}.",
                f"Return {wanted}.",
            )


@rule(
    "failure", "`Returned output was type ... expected dictionary for multiple_outputs`", is_predictable=True
)
def multiple_outputs_needs_dict(analysis: Analysis, turn: Turn) -> Hits:
    """`multiple_outputs`, which a `-> dict` annotation also turns on, needs a dict whose keys are text."""
    is_split = turn.task.operator == "@task" and turn.task.settings.get("multiple_outputs")
    given = analysis.code.returned(analysis.unexecuted_function(turn)) if is_split else []
    sequences: list[ast.AST] = [one for one in given if isinstance(one, ast.Tuple | ast.List | ast.ListComp)]
    if sequences or ("multiple_outputs" in turn.failure.message and not turn.failure.site):
        returns = sequences or [*inside(analysis.function(turn), ast.Return)]
        yield (
            analysis.code.place(returns[-1]) if returns else turn.task.place,
            f"With `multiple_outputs`, each key of what `{turn.task.task_id}` returns becomes an "
            "XCom's name. So it must be a dict, with text for its keys.",
            "Return such a dict, or set `multiple_outputs=False`.",
        )


@rule("run", "A task that should fail or skip goes on, and succeeds")
def exception_not_raised(analysis: Analysis, turn: Turn) -> Hits:
    """Making an exception, or returning one, does nothing. Only `raise` stops a task."""
    code = analysis.code
    statements: list[ast.Expr | ast.Return] = [*code.all(ast.Expr), *code.all(ast.Return)]
    for statement in statements:
        name = last_name(statement.value) if isinstance(statement.value, ast.Call) else ""
        if not re.fullmatch(r"[A-Z]\w*(Error|Exception)|Exception", name):
            continue
        # A helper may return an exception for its caller to raise.
        if isinstance(statement, ast.Expr) or code.function_around(statement) in map(
            analysis.function, analysis.turn_of.values()
        ):
            yield (
                code.place(statement),
                f"This makes the `{name}`, but does not raise it.",
                f"Write `raise {name}(...)`.",
            )
