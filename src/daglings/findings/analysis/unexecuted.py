"""What a function that has not been executed is sure to do, as far as its source shows."""

import ast
import builtins
from itertools import pairwise

from daglings.findings.analysis.data_flow import with_aliases
from daglings.findings.analysis.python import Code, Function, inside, last_name, parameters, text_of
from daglings.findings.analysis.run import Analysis
from daglings.findings.evidence import Turn
from daglings.linting import lint

# Any other operator may give its function names of its own.
_PLAIN_OPERATORS = {"PythonOperator", "BranchPythonOperator", "ShortCircuitOperator", "PythonSensor"}
_PLAIN_OPERATORS |= {"@task", "@task.bash", "@task.branch", "@task.short_circuit", "@task.sensor"}


def runs_in_another_python(turn: Turn) -> bool:
    return "_BasePythonVirtualenvOperator" in turn.task.lineage


def names_read(code: Code, function: Function) -> list[ast.Name]:
    """The names that a function's body reads, without those in annotations, which may never be evaluated."""
    return [
        node
        for statement in function.body
        for node in inside(statement, ast.Name)
        if isinstance(node.ctx, ast.Load)
        and not any(
            inner in (getattr(outer, "annotation", None), getattr(outer, "returns", None))
            for inner, outer in pairwise([node, *code.ancestors(node)])
        )
    ]


def undefined_names(analysis: Analysis, turn: Turn) -> list[ast.Name]:
    """The first read of each name that a task's function uses and nothing defines."""
    code, function = analysis.code, analysis.unexecuted_function(turn)
    if not function or runs_in_another_python(turn) or code.reads("globals"):
        return []
    unbound = [
        node
        for node in names_read(code, function)
        if node.id not in vars(builtins) and not analysis.scopes.bindings(node.id, node)
    ]
    # ruff also knows `import *`, `global` and `except NameError`. It is slow to start, so it is asked last.
    reports = lint(analysis.evidence.modules[code.file(function)], "--select=F821") if unbound else []
    undefined = {(one.line, one.subject) for one in reports if one.code == "F821"}
    last_first = sorted(unbound, key=lambda node: -node.lineno)
    return list({node.id: node for node in last_first if (node.lineno, node.id) in undefined}.values())


def passed_arguments(analysis: Analysis, turn: Turn) -> tuple[int, set[str]] | None:
    """How many arguments a task passes to its function by position, and which by name, if that is certain."""
    task, code, function = turn.task, analysis.code, analysis.unexecuted_function(turn)
    by_position, by_name = task.rendered.get("op_args"), task.rendered.get("op_kwargs")
    if not function or task.operator not in _PLAIN_OPERATORS:
        return None
    # A bound method, a `partial` or `expand_kwargs` passes arguments that the task does not show.
    written = code.argument(task.place, "python_callable")
    is_direct = analysis.scopes.function(written.value) is function if written else function.decorator_list
    is_hidden = any(node.attr == "expand_kwargs" for node in code.all(ast.Attribute))
    if is_direct and not is_hidden and isinstance(by_position, list | tuple) and isinstance(by_name, dict):
        return len(by_position), set(by_name)
    return None


def context_keys(analysis: Analysis, function: Function, holder: ast.arg | None) -> dict[ast.expr, str]:
    """Each `context["name"]` and `context.get("name")` that every call of a function evaluates, with its name.

    `holder` is the parameter that gets the context, if there is one.
    """
    code, scopes = analysis.code, analysis.scopes
    found: dict[ast.expr, str] = {}
    for node in inside(function, ast.expr):
        is_holder = isinstance(node, ast.Name) and scopes.bindings(node.id, node) == [holder]
        made = scopes.definition(node)
        is_fetched = isinstance(made, ast.Call) and scopes.from_airflow(made) == "get_current_context"
        if not is_holder and not is_fetched:
            continue
        match up := code.parent(node), code.parent(up):
            case (ast.Subscript(ctx=ast.Store()) | ast.Attribute(attr="update" | "setdefault"), _):
                return {}
            case (ast.Subscript(slice=key) as read, _) | (
                ast.Attribute(attr="get"),
                ast.Call(args=[key]) as read,
            ):
                if (name := text_of(key)) and code.always_runs(read, function):
                    found[read] = name
    return found


def context_reads(analysis: Analysis, turn: Turn) -> dict[ast.expr, str]:
    """The expressions with which a task's function takes a value from the context, each with the value's name."""
    if not (function := analysis.unexecuted_function(turn)):
        return {}
    if not turn.function:
        return context_keys(analysis, function, next(iter(parameters(function)[1:]), None))
    if not (passed := passed_arguments(analysis, turn)):
        return {}
    found = context_keys(analysis, function, function.args.kwarg)
    for parameter in parameters(function)[passed[0] :]:
        reads = (node for node in inside(function, ast.Name) if node.id == parameter.arg)
        found |= {node: node.id for node in reads if analysis.scopes.bindings(node.id, node) == [parameter]}
    return {node: name for node, name in found.items() if name not in passed[1]}


def context_uses(analysis: Analysis, turn: Turn, *names: str) -> dict[ast.expr, str]:
    """The uses of these values of the context that every call of a task's function makes, under any alias."""
    code, reads, function = analysis.code, context_reads(analysis, turn), analysis.function(turn)
    found: dict[ast.expr, str] = {}
    for name in set(names).intersection(reads.values()):
        uses = with_aliases(analysis, [node for node in reads if reads[node] == name])
        # Code that tests a value is ready for more than one case.
        parents = [code.parent(use) for use in uses]
        is_tested = any(
            isinstance(up, ast.If | ast.IfExp | ast.BoolOp | ast.Compare | ast.UnaryOp | ast.Assert)
            or last_name(up) == "isinstance"
            for up in parents
        )
        if function and not is_tested:
            found |= {use: name for use in uses if code.always_runs(use, function)}
    return found
