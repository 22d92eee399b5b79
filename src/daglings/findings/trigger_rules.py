"""A trigger rule that starts a task too soon, or never."""

from daglings.findings.case import Case
from daglings.findings.evidence import Turn
from daglings.findings.kind import Hits, finding

_BRANCHING = "BranchMixIn"


@finding("task", 12, "A task starts before the one upstream of it, on some runs")
def always_does_not_wait(case: Case, turn: Turn) -> Hits:
    """With the rule `always`, a task starts at once, whatever the arrows say."""
    task = turn.task
    if task.settings.get("trigger_rule") != "always" or not task.upstream:
        return
    order = case.run.task_ids
    last = max(task.upstream, key=order.index)
    was_first = order.index(task.task_id) < order.index(last)
    yield (
        case.argument_place(task, "trigger_rule"),
        f"With the rule `always`, `{task.task_id}` does not wait for `{last}`. "
        + ("It ran first." if was_first else "This time the order was lucky."),
        f"Remove the rule, to wait for `{last}` to succeed. Or use `all_done`, to wait for it to end in any state.",
    )


@finding("run", 15, "The task where the branches meet is always skipped")
def join_skipped(case: Case, turn: Turn) -> Hits:
    """By default a task needs all its parents to succeed, and a branch skips some of them."""
    forks = (task for task in case.tasks.values() if _BRANCHING in task.lineage and task.state == "success")
    for fork in forks:
        for join in case.tasks.values():
            rule = join.settings.get("trigger_rule")
            if join.state != "skipped" or rule != "all_success" or join.task_id in fork.downstream:
                continue
            # For each parent, the branches that lead to it.
            routes = {name: {name, *case.upstream(name)} & {*fork.downstream} for name in join.upstream}
            taken = [name for name, route in routes.items() if route and case.tasks[name].state == "success"]
            left = [
                name
                for name, route in routes.items()
                if route and all(case.tasks[start].state == "skipped" for start in route)
            ]
            if taken and left:
                yield (
                    join.place,
                    f"`{fork.task_id}` chose the way through `{taken[0]}`, and so skipped `{left[0]}`. "
                    f"`{join.task_id}` needs both to succeed, and was skipped too.",
                    'Give it `trigger_rule="none_failed_min_one_success"`.',
                )
