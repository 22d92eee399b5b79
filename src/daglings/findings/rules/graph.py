"""Tasks that are missing from a run or start at the wrong time, and failures that a successful run hides."""

import ast
from datetime import UTC, datetime

from daglings.findings.analysis.python import last_name, text_of
from daglings.findings.analysis.run import Analysis
from daglings.findings.evidence import Turn
from daglings.findings.rule import Hits, rule
from daglings.record import TaskRun

_BRANCHING = "BranchMixIn"
_JOIN_FIX = 'Give it `trigger_rule="none_failed_min_one_success"`.'


@rule("task", "A task starts before the one upstream of it, on some runs", severity="warning")
def always_does_not_wait(analysis: Analysis, turn: Turn) -> Hits:
    """With the rule `always`, a task starts at once, whatever the arrows say."""
    task = turn.task
    if task.settings.get("trigger_rule") != "always" or not task.upstream:
        return
    order = analysis.run.task_ids
    last = max(task.upstream, key=order.index)
    was_first = order.index(task.task_id) < order.index(last)
    effect = "It ran first." if was_first else "This time they ran in the right order, but only by chance."
    yield (
        analysis.argument_place(task, "trigger_rule"),
        f"With the rule `always`, `{task.task_id}` does not wait for `{last}`. "
        + ("It may run first." if turn.is_only_rendered else effect),
        f"Remove the rule, to wait for `{last}` to succeed. Or use `all_done`, to wait for it to end in any state.",
    )


def _choices(analysis: Analysis, fork: Turn) -> set[str]:
    """The ids that a branch which was only rendered can return, if it always returns one that is written out."""
    found = {text_of(value) or "" for value in analysis.code.returned(analysis.unexecuted_function(fork))}
    return found if found <= {*fork.task.downstream} else set()


def _skipped_by(analysis: Analysis, fork: TaskRun, choice: str) -> set[str]:
    """The branches that do not follow from a choice, and each later task that needs one of them to succeed."""
    found = [name for name in fork.downstream if choice not in (name, *analysis.upstream(name))]
    for name in found:
        later = (analysis.tasks[one] for one in analysis.tasks[name].downstream if one not in found)
        found += [one.task_id for one in later if one.settings.get("trigger_rule") == "all_success"]
    return set(found)


def _joins_that_never_run(analysis: Analysis) -> Hits:
    for fork in (turn for turn in analysis.turn_of.values() if _BRANCHING in turn.task.lineage):
        if len(choices := _choices(analysis, fork)) < 2:
            continue
        never = set.intersection(*(_skipped_by(analysis, fork.task, choice) for choice in choices))
        for join in (analysis.tasks[name] for name in sorted(never)):
            if never.isdisjoint(join.upstream) and join.task_id not in fork.task.downstream:
                yield (
                    join.place,
                    f"`{fork.task.task_id}` follows one branch, and skips the others. `{join.task_id}` needs more "
                    "than one of them to succeed, so it is always skipped.",
                    _JOIN_FIX,
                )


@rule("run", "The task that joins the branches is always skipped")
def join_skipped(analysis: Analysis, turn: Turn) -> Hits:
    """By default a task needs all its parents to succeed, and a branch skips some of them."""
    yield from _joins_that_never_run(analysis)
    forks = (
        task for task in analysis.tasks.values() if _BRANCHING in task.lineage and task.state == "success"
    )
    for fork in forks:
        for join in analysis.tasks.values():
            rule = join.settings.get("trigger_rule")
            if join.state != "skipped" or rule != "all_success" or join.task_id in fork.downstream:
                continue
            # For each parent, the branches that lead to it.
            routes = {name: {name, *analysis.upstream(name)} & {*fork.downstream} for name in join.upstream}
            taken = [
                name for name, route in routes.items() if route and analysis.tasks[name].state == "success"
            ]
            left = [
                name
                for name, route in routes.items()
                if route and all(analysis.tasks[start].state == "skipped" for start in route)
            ]
            if taken and left:
                yield (
                    join.place,
                    f"`{fork.task_id}` chose the branch with `{taken[0]}`, and so skipped `{left[0]}`. "
                    f"`{join.task_id}` needs both to succeed, and was skipped too.",
                    _JOIN_FIX,
                )


@rule("run", "A task with `none_failed` or `all_done` is skipped", severity="warning", blames_inputs=True)
def short_circuit_ignores_rule(analysis: Analysis, turn: Turn) -> Hits:
    """By default a short circuit skips every task after it, whatever that task's trigger rule is."""
    if analysis.code.keywords("ignore_downstream_trigger_rules"):
        return
    for stop in analysis.tasks.values():
        if "ShortCircuitOperator" not in stop.lineage or stop.state != "success" or stop.result:
            continue
        for task in analysis.tasks.values():
            rule = task.settings.get("trigger_rule")
            is_later = stop.task_id in analysis.upstream(task.task_id) and stop.task_id not in task.upstream
            if is_later and task.state == "skipped" and rule in ("none_failed", "all_done"):
                yield (
                    stop.place,
                    f"`{stop.task_id}` skipped every task after it. That includes `{task.task_id}`, "
                    f"although its rule is `{rule}`.",
                    f"To let `{task.task_id}` run, give `{stop.task_id}` `ignore_downstream_trigger_rules=False`.",
                )


@rule("run", "The run succeeds, and no task ran", blames_inputs=True)
def date_outside_dag(analysis: Analysis, turn: Turn) -> Hits:
    """The logical date is before `start_date` or after `end_date`."""
    run = analysis.run
    if run.state != "success" or not run.date or not run.tasks or any(task.state for task in run.tasks):
        return
    end = run.settings.get("end_date")
    too_late = end and datetime.fromisoformat(end).astimezone(UTC) < run.date
    name, side = ("end_date", "after") if too_late else ("start_date", "before")
    given = next(iter(analysis.code.keywords(name)), None)
    yield (
        analysis.code.place(given) or analysis.place_of(turn, name),
        f"The logical date, {run.date:%Y-%m-%d}, is {side} `{name}`. Airflow ran no task, and marked the run as a success.",
        f"Give `{name}` a fixed date that includes this run, or run for another date.",
    )


@rule("run", "The DAG has no tasks, though you made some")
def operator_outside_dag(analysis: Analysis, turn: Turn) -> Hits:
    """An operator made outside the `with DAG` block belongs to no DAG."""
    if analysis.run.state not in ("success", "parsed") or analysis.run.tasks:
        return
    for call in analysis.code.all(ast.Call):
        given = {word.arg for word in call.keywords}
        enclosed = any(isinstance(up, ast.With | ast.FunctionDef) for up in analysis.code.ancestors(call))
        if "task_id" in given and "dag" not in given and not enclosed:
            yield (
                analysis.code.place(call),
                f"This `{last_name(call)}` is made outside the DAG, so the DAG has no tasks.",
                "Indent it into the `with DAG(...)` block, or pass it `dag=dag`.",
            )


def _failed_before(analysis: Analysis, task: TaskRun) -> str | None:
    failed = (name for name in analysis.upstream(task.task_id) if analysis.tasks[name].state == "failed")
    return min(failed, default=None)


@rule("task", "A task failed, and the run succeeds", blames_inputs=True)
def failure_hidden_by_last_task(analysis: Analysis, turn: Turn) -> Hits:
    """A run takes its state from its last tasks, and this one runs whatever happened before it."""
    task, rule = turn.task, turn.task.settings.get("trigger_rule")
    if (
        analysis.run.state != "success"
        or task.downstream
        or rule not in ("all_done", "one_failed", "all_failed")
    ):
        return
    if failed := _failed_before(analysis, task):
        yield (
            analysis.argument_place(task, "trigger_rule"),
            f"`{failed}` failed, but the run succeeded. Only the last tasks decide a run's state, and `{task.task_id}` ran "
            f"anyway, with the rule `{rule}`.",
            f"Make `{task.task_id}` a teardown with `.as_teardown()`, or add a last task that needs "
            f"`{failed}` to succeed.",
        )


@rule("task", "A task failed, its teardown ran, and the run succeeds")
def failure_hidden_by_teardown(analysis: Analysis, turn: Turn) -> Hits:
    """With `on_failure_fail_dagrun=True` a teardown is one of the last tasks, so the task before it is not."""
    task = turn.task
    if analysis.run.state != "success" or task.settings.get("trigger_rule") != "all_done_setup_success":
        return
    failed = _failed_before(analysis, task)
    given = analysis.code.keywords("on_failure_fail_dagrun")
    if failed and len(given) == 1 and getattr(given[0].value, "value", None) is True:
        yield (
            analysis.code.place(given[0]),
            f"`{failed}` failed, but the run succeeded. With `on_failure_fail_dagrun=True`, the run took its "
            f"state from the teardown `{task.task_id}`.",
            f"Add a last task that is not a teardown, and that needs `{failed}` to succeed.",
        )
