"""Mistakes in naming tasks and joining them: ids, arrows, branches and assets."""

import ast
import re
from collections import defaultdict
from itertools import product

from daglings.findings.analysis.python import inside, is_arrow, text_of
from daglings.findings.analysis.run import Analysis, listing
from daglings.findings.analysis.values import class_of, is_a, is_from_airflow, noun
from daglings.findings.evidence import Turn
from daglings.findings.rule import Hits, rule


def _ends(node: ast.AST) -> list[ast.AST]:
    """What an arrow, or a list beside one, joins."""
    if isinstance(node, ast.BinOp) and is_arrow(node):
        return [*_ends(node.left), *_ends(node.right)]
    return (
        [end for item in node.elts for end in _ends(item)]
        if isinstance(node, ast.List | ast.Tuple)
        else [node]
    )


@rule("failure", "`'str' object has no attribute 'update_relative'`, or `unsupported operand type(s) for >>`")
def not_a_task(analysis: Analysis, turn: Turn) -> Hits:
    """An arrow joins tasks, and not their ids, plain functions, or a list to a list."""
    failure, error = analysis.diagnosis(turn), turn.failure.message
    if not failure.node or not is_arrow(failure.node) or not re.search("update_relative|for (>>|<<)", error):
        return
    if "'list' and 'list'" in error:
        yield (
            failure.place(),
            "An arrow cannot have a list on both sides.",
            "Use `cross_downstream(first, second)` from `airflow.sdk`, or put one task between the lists.",
        )
        return
    for node in _ends(failure.node):
        value, written = failure.value(node), ast.unparse(node)
        function = (
            analysis.called_function(node) if isinstance(node, ast.Call) else analysis.scopes.function(node)
        )
        cls = class_of(value)
        if is_a(value, str):
            message = f"`{written}` is text. An arrow needs the task itself, and not its id."
            fix = "Assign the task to a variable, and write the variable's name with no quotes."
        elif function and not function.decorator_list:
            message = f"`{function.name}` is a plain function, and gives no task here."
            fix = "Put `@task` above it and call it. If it makes a task, return that task."
        elif is_from_airflow(value, "_TaskDecorator") or is_from_airflow(value, "_TaskGroupFactory"):
            message, fix = f"`{written}` is not called, so it is not a task yet.", f"Write `{written}()`."
        elif cls and f"'{cls.__name__}'" in error and not hasattr(cls, "set_downstream"):
            message = f"`{written}` is {noun(value)}, and an arrow needs a task there."
            fix = "Give it one task, or one flat list of tasks."
        else:
            continue
        yield failure.place(node), message, fix
        return


@rule("run", "An arrow is missing from the graph, or `is not an outlet`")
def arrow_has_no_effect(analysis: Analysis, turn: Turn) -> Hits:
    """A comma, `and` or a single `>` does not join tasks."""
    for statement in analysis.code.all(ast.Expr):
        place = analysis.code.place(statement)
        match statement.value:
            case ast.Tuple(elts=parts) | ast.BoolOp(values=parts) if (
                0 < sum(map(is_arrow, parts)) < len(parts)
            ):
                loose = ast.unparse(next(part for part in parts if not is_arrow(part)))
                yield (
                    place,
                    f"The arrow does not reach `{loose}`, so nothing on this line joins it.",
                    "Put parallel tasks in a list: `a >> [b, c]`.",
                )
            case ast.Compare(ops=[ast.Gt() | ast.Lt(), *_], left=left) if not analysis.is_in_a_task(
                statement
            ):
                if re.search("outlet|inlet|XComArg", turn.failure.message) or analysis.task_called(left):
                    yield place, "One `>` or `<` compares, and does not join tasks.", "Write `>>` or `<<`."


@rule("failure", "`Task id ... has already been added`")
def duplicate_task_id(analysis: Analysis, turn: Turn) -> Hits:
    """Two tasks have the same id, often because a loop gives each the same text."""
    failure = analysis.diagnosis(turn)
    for given in (
        failure.arguments("task_id", "group_id")[:1] if turn.failure.type == "DuplicateTaskIdFound" else ()
    ):
        if analysis.code.is_in_a_loop(given.node):
            yield (
                given.place,
                "Every pass of this loop makes a task with the same id.",
                'Put the item in the id, with an f-string: `f"load_{name}"`.',
            )
        else:
            yield (
                given.place,
                f"An earlier task already has the id {analysis.show(given.value)}.",
                "Give this one an id of its own. To use the earlier task again, assign it to a variable.",
            )


@rule("failure", "`Cycle detected`")
def dependency_cycle(analysis: Analysis, turn: Turn) -> Hits:
    """The arrows lead from a task back to itself."""
    if turn.failure.type != "AirflowDagCycleException":
        return
    after: dict[str, set[str]] = defaultdict(set)
    arrows = [node for node in analysis.code.all(ast.BinOp) if is_arrow(node)]
    for arrow in sorted(arrows, key=lambda node: (node.end_lineno, node.end_col_offset)):
        left = arrow.left.right if isinstance(arrow.left, ast.BinOp) else arrow.left
        sides = [[end.id for end in _ends(side) if isinstance(end, ast.Name)] for side in (left, arrow.right)]
        for start, end in product(*(sides if isinstance(arrow.op, ast.RShift) else sides[::-1])):
            reached = [end]
            for name in reached:
                reached += after[name].difference(reached)
            if start in reached:
                yield (
                    analysis.code.place(arrow.right),
                    f"This makes `{end}` wait for `{start}`, which already waits for `{end}`. Neither could start.",
                    "Remove one of the arrows. To do the work again, make a new task.",
                )
                return
            after[start].add(end)


@rule("task", "`'branch_task_ids' must contain only valid task_ids`")
def branch_to_unknown_task(analysis: Analysis, turn: Turn) -> Hits:
    """A branch must return the whole id of a task, with its group's id in front."""
    if "BranchMixIn" not in turn.task.lineage:
        return
    function = analysis.function(turn)
    choices = f"Return one of these ids: {listing(turn.task.downstream)}."
    for chosen in map(text_of, analysis.code.returned(function)):
        if chosen and chosen in analysis.tasks and turn.task.task_id not in analysis.upstream(chosen):
            yield (
                turn.task.place,
                f"`{turn.task.task_id}` may choose `{chosen}`, which does not come after it. Then "
                "all its own branches are skipped.",
                f"Put `{chosen}` after it, with `>>`.",
            )
    found = re.findall(r"Invalid tasks found: \{'(.*?)'", turn.failure.message)
    if turn.is_only_rendered:
        returned = analysis.code.returned(function)
        names = filter(
            None, (text_of(item) for value in returned for item in getattr(value, "elts", [value]))
        )
        # A branch may also choose a whole group.
        found = [
            name
            for name in names
            if not any(f"{one}.".startswith(f"{name}.") for one in analysis.tasks)
            and not analysis.is_optional_task(name)
        ]
    if not found and "'branch_task_ids'" not in turn.failure.message:
        return
    if not found:
        returns = [node for node in inside(function, ast.Return) if text_of(node.value) not in analysis.tasks]
        yield (
            analysis.code.place(next(iter(returns), function)) or turn.task.place,
            "A branch must return a task's id as text, and this returned something else.",
            choices,
        )
        return
    meant, why = analysis.task_meant(turn, found[0])
    written = (node for node in inside(function, ast.Constant) if node.value == found[0])
    place = analysis.code.place(next(written, function)) or turn.task.place
    yield place, f"No task has the id `{found[0]}`.{why}", f"Write `{meant}`." if meant else choices


def _has_an_asset(analysis: Analysis, node: ast.expr) -> bool:
    calls = (call for value in analysis.scopes.values_of(node) for call in inside(value, ast.Call))
    return any(analysis.scopes.from_airflow(call).startswith("Asset") for call in calls)


@rule("run", "A DAG starts on only one of its two assets")
def assets_joined_by_word(analysis: Analysis, turn: Turn) -> Hits:
    """Python's `and` and `or` pick one of the two values. Assets are joined with `&` and `|`."""
    scopes = analysis.scopes
    for word in scopes.dag_arguments("schedule"):
        for node in inside(scopes.definition(word.value), ast.BoolOp):
            is_assets = all(
                scopes.from_airflow(scopes.definition(one)).startswith("Asset") for one in node.values
            )
            # `IS_LIVE and ORDERS` turns a schedule on or off.
            is_pair = isinstance(node.op, ast.And) and all(
                _has_an_asset(analysis, one) for one in node.values
            )
            if is_assets or is_pair:
                written, sign, kept = ("and", "&", -1) if isinstance(node.op, ast.And) else ("or", "|", 0)
                yield (
                    analysis.code.place(node),
                    f"Python's `{written}` gives just one of its values, so the schedule is only "
                    f"`{ast.unparse(node.values[kept])}`.",
                    f"Write `{sign}` in its place.",
                )
