"""Mistakes in making tasks from functions: calling them, mapping them, and defining them in a loop."""

import ast
import re
from collections import defaultdict

from daglings.findings.analysis.names import closest
from daglings.findings.analysis.python import (
    Function,
    inside,
    is_arrow,
    is_operator,
    last_name,
    parameters,
    returns_a_value,
    text_of,
)
from daglings.findings.analysis.run import Analysis, listing
from daglings.findings.evidence import Turn
from daglings.findings.rule import Hits, rule
from daglings.linting import lint


@rule("run", "A `@task` function is not in the graph, or `'_TaskDecorator' object has no attribute`")
def task_never_called(analysis: Analysis, turn: Turn) -> Hits:
    """Decorating a function makes no task. Calling it in the DAG does."""
    code, scopes = analysis.code, analysis.scopes
    for function in analysis.task_functions:
        uses = [node for node in code.reads(function.name) if scopes.function(node) is function]
        fix = f"Call it inside the DAG: `{function.name}()`."
        for use in uses:
            up = code.parent(use)
            up = code.parent(up) if isinstance(up, ast.List | ast.keyword) else up
            is_passed = isinstance(up, ast.Call) and up.func is not use and analysis.task_called(up)
            if getattr(code.parent(use), "arg", "") == "python_callable":
                yield (
                    code.place(use),
                    f"`{use.id}` has `@task` on it, so it is no longer a plain function for an operator to call.",
                    f"Remove `@task`, or remove the operator and call `{use.id}()`.",
                )
            elif is_arrow(up) or is_passed:
                yield (
                    code.place(use),
                    f"`{use.id}` has no parentheses here, so it is the function and not a task.",
                    f"Write `{use.id}()`, or use the variable that holds its result.",
                )
        in_dag = any(
            isinstance(up, ast.With) or scopes.decorator(up, "dag") for up in code.ancestors(function)
        )
        is_missed = analysis.run.dag_id and (in_dag or not analysis.run.tasks)
        # A name that is bound twice, as in `load = load()`, or that another file imports, may be this function.
        possible = (
            node
            for node in code.reads(function.name)
            if function in scopes.bindings(node.id, node) or code.file(node) != code.file(function)
        )
        # A name alone on its line is a call that lacks its parentheses.
        if is_missed and all(isinstance(code.parent(use), ast.Expr) for use in possible):
            yield (
                code.place(function),
                f"`{function.name}` is never called, so the DAG has no such task.",
                fix,
            )


@rule("run", "The file defines no DAG, though it has `@dag`")
def dag_never_called(analysis: Analysis, turn: Turn) -> Hits:
    """`@dag` makes a DAG only when its function is called."""
    # To `lint`, a file with no DAG is not broken.
    if not (analysis.run.state == "broken" or analysis.evidence.is_lint):
        return
    if analysis.run.dag_id or turn.failure.type:
        return
    for function in analysis.code.functions.values():
        uses = (
            use for use in analysis.code.reads(function.name) if function not in analysis.code.ancestors(use)
        )
        if analysis.scopes.decorator(function, "dag") and all(
            isinstance(analysis.code.parent(use), ast.Expr) for use in uses
        ):
            yield (
                analysis.code.place(function),
                f"`{function.name}` is never called, so the file makes no DAG.",
                f"Add `{function.name}()` at the end of the file, with no indent.",
            )


@rule("run", "The graph has an extra task, whose id ends in `__1`", severity="warning")
def task_called_twice(analysis: Analysis, turn: Turn) -> Hits:
    """Each call of a `@task` function makes a new task."""
    for copy in (task for task in analysis.tasks.values() if task.task_id.endswith("__1")):
        first = analysis.tasks.get(copy.task_id.removesuffix("__1"))
        # A copy that waits for other tasks, as the first does, has its own place in the graph.
        if not first or (first.upstream and copy.upstream and first.upstream != copy.upstream):
            continue
        same: dict[str, list[ast.Call]] = defaultdict(list)
        for call in analysis.code.all(ast.Call):
            if (
                analysis.task_called(call)
                and last_name(call) == first.task_id.rpartition(".")[2]
                and not analysis.code.is_in_a_loop(call)
            ):
                same[ast.dump(call)].append(call)
        for calls in (
            calls for calls in same.values() if len(calls) == 2 and copy.task_id not in first.downstream
        ):
            second = max(calls, key=lambda call: (call.lineno, call.col_offset))
            yield (
                analysis.code.place(second),
                f"`{last_name(second)}` is called twice in the same way, so there are two tasks: "
                f"`{first.task_id}` and `{copy.task_id}`.",
                "Call it once, assign the result to a variable, and use that variable in both places.",
            )


def _expand_mistake(analysis: Analysis, call: ast.Call, error: str) -> tuple[ast.AST, str, str] | None:
    if last_name(call) != "expand":
        return None
    functions = filter(None, map(analysis.scopes.function, inside(call.func, ast.Name)))
    names = [one.arg for function in functions for one in parameters(function)]
    if call.args and "positional" in error:
        fix = f"Name it: `expand({next(iter(names), 'name')}=...)`."
        return call, "`expand` must be told which argument each list is for.", fix
    if not (refused := re.search(r"unexpected (type '\w+' for )?keyword argument '(\w+)'", error)):
        return None
    given = next((word.value for word in call.keywords if word.arg == refused[2]), call)
    if refused[1]:
        fix = f"Give a value that every task shares to `partial`: `.partial({refused[2]}=...).expand(...)`."
        if "{{" in (text_of(analysis.scopes.definition(given)) or ""):
            fix += (
                " To have a task for each item of it, return the list from a task, and map over that result."
            )
            return given, f"`expand` needs a list for `{refused[2]}`, and a template is one string.", fix
        return given, f"`expand` needs a list for `{refused[2]}`, and got one value.", fix
    fix = f"Use one of its parameters: {listing(names)}." if names else "Use one of the operator's arguments."
    fix = f"Write `{meant}`." if (meant := closest(refused[2], names, 0.5)) else fix
    return given, f"The task has no argument called `{refused[2]}` to map over.", fix


def _function_mapped_over(analysis: Analysis, turn: Turn) -> Function | None:
    """The function of a task that was only rendered, if its result is given to `expand`."""
    function = analysis.unexecuted_function(turn) if turn.task.operator == "@task" else None
    if not function or inside(function, ast.Yield):
        return None
    given = (
        word.value
        for call in analysis.code.all(ast.Call)
        if last_name(call) == "expand"
        for word in call.keywords
    )
    sources = (analysis.task_called(analysis.scopes.definition(one)) for one in given)
    return function if function in sources else None


@rule(
    "failure",
    "`expand() got an unexpected ...`, `unmappable return type`, or a list that is too long",
    is_predictable=True,
)
def cannot_map(analysis: Analysis, turn: Turn) -> Hits:
    """`expand` takes named lists or dicts, of no more than `max_map_length` items."""
    failure, error, me = analysis.diagnosis(turn), turn.failure.message, turn.task.task_id
    source = _function_mapped_over(analysis, turn)
    texts = [one for one in analysis.code.returned(source) if text_of(one) or isinstance(one, ast.JoinedStr)]
    last_return = next(reversed(texts or inside(analysis.function(turn), ast.Return)), None)
    returned, call = analysis.code.place(last_return) or turn.task.place, failure.node
    if turn.failure.type == "UnmappableXComTypePushed" or texts:
        message = f"Another task is mapped over what `{me}` returns, and that is not a list or a dict."
        yield returned, message, "Return a list, with one item for each task."
    elif turn.failure.type == "XComForMappingNotPushed" or (source and not returns_a_value(source)):
        if (function := analysis.function(turn)) and turn.task.settings.get("do_xcom_push") is not False:
            message = f"Another task is mapped over what `{me}` returns, and it returns nothing."
            yield analysis.code.place(function), message, "Return a list. It may be empty."
    elif re.search("too large to map|unmappable_return_value_length|max_map_length", error):
        message = f"`{me}` returns more items than Airflow maps over: `max_map_length` is 1,024 by default."
        yield returned, message, "Return fewer and larger batches, or raise that setting."
    elif isinstance(call, ast.Call) and (found := _expand_mistake(analysis, call, error)):
        yield failure.place(found[0]), found[1], found[2]


@rule("run", "Every task from a loop works on the loop's last item")
def loop_variable_bound_late(analysis: Analysis, turn: Turn) -> Hits:
    """A function reads a loop's variable when it runs, which is after the loop has ended."""
    code = analysis.code
    given = (analysis.scopes.definition(word.value) for word in code.keywords("python_callable"))
    functions = [one for one in (*given, *analysis.task_functions) if isinstance(one, Function | ast.Lambda)]
    reads = {
        (code.place(node), node.id)
        for function in functions
        if analysis.code.is_in_a_loop(function)
        for node in inside(
            function.body if isinstance(function, ast.Lambda) else ast.Module(function.body, []), ast.Name
        )
        if any(
            analysis.code.is_in_a_loop(one) and function not in code.ancestors(one)
            for one in analysis.scopes.bindings(node.id, node)
        )
    }
    # Starting ruff costs more than all other rules together, so it is asked only about likely files.
    for file in sorted({place.file for place, _ in reads if place}):
        late = {
            (found.line, found.subject)
            for found in lint(analysis.evidence.modules[file], "--select=B023")
            if found.code == "B023"
        }
        for place, name in sorted(reads, key=str):
            if place and place.file == file and (place.line, name) in late:
                yield (
                    place,
                    f"This reads `{name}` when the task runs. The loop has ended by then, so every "
                    "task gets its last value.",
                    f"Pass `{name}` to the task as an argument, or in `op_kwargs`.",
                )


@rule("run", "A task gets `<Task(BashOperator): ...>`, and not a value")
def operator_for_its_result(analysis: Analysis, turn: Turn) -> Hits:
    """An operator is not its result, and not its id."""
    for call in analysis.code.all(ast.Call):
        is_pull = last_name(call) == "xcom_pull"
        if not is_pull and not (analysis.task_functions and analysis.task_called(call)):
            continue
        for given in (*call.args, *(word.value for word in call.keywords)):
            made = analysis.scopes.definition(given)
            if isinstance(given, ast.Name) and isinstance(made, ast.Call) and is_operator(last_name(made)):
                wanted, attribute = ("its id", "task_id") if is_pull else ("its result", "output")
                # Passing an operator can be meant, so this needs the error as well.
                if any(last_name(made) in one.failure.message for one in analysis.failed_turns):
                    yield (
                        analysis.code.place(given),
                        f"`{given.id}` is the operator itself, and this needs {wanted}.",
                        f"Write `{given.id}.{attribute}`.",
                    )
