"""Chooses what to show of a record that has several runs or many tasks."""

from typing import NamedTuple

from msgspec.structs import replace

from daglings.display.labels import count, run_facts, run_state, run_verdict
from daglings.record import Run, TaskRun

_MOST_ALIKE = 4
_MOST_LISTED_TASKS = 30
_FIRST_TASKS = 5
_FIRST_ERRORS = 3


class Overview(NamedTuple):
    heading: str
    lines: list[tuple[str, str, list[str]]]
    """Each run's state, its verdict in words, and further facts."""


class ShownRun(NamedTuple):
    run: Run
    is_repeat: bool = False
    """An earlier run has shown this DAG's graph and its templates."""


def overview(run: Run) -> Overview:
    runs, tasks = count(run.most_runs_at_once(), "run"), count(run.most_tasks_at_once(), "task")
    heading = (
        f"{count(len(run.all_runs), 'run')}, in starting order · at most {runs} and {tasks} at the same time"
    )
    lines = [
        (run_state(one), run_verdict(one), [*run_facts(one, with_size=False), *_rounds(one)])
        for one in run.all_runs
    ]
    return Overview(heading, lines)


def _rounds(run: Run) -> list[str]:
    if run.state == "running" and run.rounds:
        return [f"from round {run.rounds[0]}"]
    if len(run.rounds) > 1:
        return [f"rounds {run.rounds[0]} to {run.rounds[-1]}"]
    return [f"round {number}" for number in run.rounds]


def shown_runs(run: Run) -> list[ShownRun]:
    """Of a DAG's runs whose tasks all ended alike, only the first few. The overview has the rest."""
    if not run.other_runs:
        return [ShownRun(run)]
    shown: list[ShownRun] = []
    for one in run.all_runs:
        earlier = [other.run for other in shown if other.run.dag_id == one.dag_id]
        is_alike = sum(other.states == one.states for other in earlier) >= _MOST_ALIKE
        if one is run or not is_alike:
            tasks = [_brief(task) for task in one.tasks] if earlier else one.tasks
            shown.append(ShownRun(replace(one, tasks=tasks, sources=run.sources, findings=[]), bool(earlier)))
    return shown


def listed_and_folded(run: Run) -> tuple[list[TaskRun], list[TaskRun]]:
    """Of many tasks, the page lists the first few and the first errors. The others are folded into one line."""
    if len(run.tasks) <= _MOST_LISTED_TASKS:
        return run.tasks, []
    with_errors = [at for at, task in enumerate(run.tasks) if task.error or task.callback_errors]
    listed = {*range(_FIRST_TASKS), *with_errors[:_FIRST_ERRORS]}
    folded = [task for at, task in enumerate(run.tasks) if at not in listed]
    return [run.tasks[at] for at in sorted(listed)], folded


def _brief(task: TaskRun) -> TaskRun:
    return replace(task, templates={}, xcom={} if task.output else task.xcom)
