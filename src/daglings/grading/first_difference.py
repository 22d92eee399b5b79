"""Where a failed run first leaves the runs of right answers on the same inputs.

A difference is named only if every right run agrees on it, and if it can explain the failed check.
"""

import re
from collections.abc import Callable, Iterator
from http import HTTPStatus
from typing import Any, NamedTuple

from msgspec.structs import replace

from daglings.grading import evidence
from daglings.grading.quoting import Quoter, code, tokens
from daglings.grading.report import CheckCase
from daglings.record import Place, Run, TaskRun

_NOT_RUN = (None, "skipped", "upstream_failed")
_DURATIONS = ("retry_delay", "execution_timeout", "poke_interval", "timeout")

# The settings that can fail a check which does not read them, each with the part of a task that it changes.
_SETTING_EFFECTS: dict[str, Callable[[TaskRun], Any]] = {
    "trigger_rule": lambda task: task.state in _NOT_RUN,
    "retries": lambda task: "up_for_retry" in task.history,
    "soft_fail": lambda task: task.state == "skipped",
    "skip_on_exit_code": lambda task: task.state == "skipped",
    "mode": lambda task: "up_for_reschedule" in task.history,
    "deferrable": lambda task: "deferred" in task.history,
    "timeout": lambda task: task.error and task.error.type == "AirflowSensorTimeout",
    "execution_timeout": lambda task: task.error and task.error.type == "AirflowTaskTimeout",
    "do_xcom_push": lambda task: sorted(task.xcom),
    "multiple_outputs": lambda task: task.state == "success" and task.xcom.keys() - {"return_value"},
    "append_env": lambda task: bool(task.rendered.get("env")) and (task.state, task.output),
    "template_ext": lambda task: sorted(task.template_files),
    "render_template_as_native_obj": lambda task: task.rendered_types,
}
# Only these can be why a task started and then could not be rendered.
_SETTINGS_FOR_RENDERING = ("trigger_rule", "template_ext", "render_template_as_native_obj")


class Difference(NamedTuple):
    place: Place | None
    message: str


def first_difference(case: CheckCase, right: list[Run], quoter: Quoter) -> Difference | None:
    return next(_differences(case, right, quoter), None)


def _differences(case: CheckCase, right: list[Run], quoter: Quoter) -> Iterator[Difference]:
    yield from _RunComparison(case, right, quoter).differences()
    graded = case.runs[-1]
    # Where the DAGs' ids are the answer's own choice, its runs cannot be paired with the right ones.
    if any(run.dag_id != graded.run.dag_id for run in right):
        return
    for dag_id in dict.fromkeys(one.dag_id for run in (graded.run, *right) for one in run.other_runs):
        mine, *theirs = (
            [one for one in run.other_runs if one.dag_id == dag_id] for run in (graded.run, *right)
        )
        for run, *others in zip(mine, *theirs, strict=False):
            yield from _RunComparison(
                replace(case, runs=[replace(graded, run=run)]), others, quoter
            ).differences()


def first_difference_in_outcome(case: CheckCase, right: list[Run], quoter: Quoter) -> Difference | None:
    """For a project. Its tasks are the learner's own, so they are not compared with a right answer's."""
    return next(_RunComparison(case, right, quoter).differences_in_outcome(), None)


def _agreed(values: list[Any]) -> bool:
    return all(value == values[0] for value in values)


def _leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from _leaves(item, f"{path}[{key!r}]" if path else key)
    else:
        yield path, value


class _RunComparison:
    def __init__(self, case: CheckCase, right: list[Run], quoter: Quoter) -> None:
        self._case = case
        self._graded = case.runs[-1]
        self._run = self._graded.run
        self._right = right
        self._quoter = quoter
        by_name = [{task.name: task for task in run.tasks} for run in right]
        self._tasks = [
            (task, [tasks[task.name] for tasks in by_name])
            for task in evidence.concerned_tasks(case)
            if all(task.name in tasks for tasks in by_name)
        ]

    def differences(self) -> Iterator[Difference]:
        """Causes come before their effects."""
        yield from self._task_ids()
        yield from self._settings_that_are_read()
        yield from self._arrows()
        # Nothing after the first task that went wrong can be the first difference.
        departed = next(((task, others) for task, others in self._tasks if self._departs(task, others)), None)
        if departed:
            yield from self._settings_with_effects(*departed)
        suspects = [departed] if departed else self._tasks
        for task, others in suspects:
            yield from self._template_fields(task, others)
        # With no task to blame, a changed field explains the failure only if it is the only one.
        changed = [pair for pair in suspects if all(pair[0].rendered != one.rendered for one in pair[1])]
        if len(changed) == 1 and (departed or not self._case.is_about_the_graph):
            yield from self._rendered(*changed[0])
        yield from (Difference(None, words) for words in self._requests(departed[0] if departed else None))
        if departed:
            yield from self._outcome(*departed)
        yield from self.differences_in_outcome()

    def differences_in_outcome(self) -> Iterator[Difference]:
        yield from self._file_names()
        yield from self._hidden_failure()

    def _departs(self, task: TaskRun, others: list[TaskRun]) -> bool:
        parts = ["state", "tries", "xcom", *({"output", "history"} & set(self._case.watched))]
        for part in parts:
            values = [getattr(one, part) for one in others]
            if _agreed(values) and getattr(task, part) != values[0]:
                return True
        return bool(task.error) and all(not one.error or str(one.error) != str(task.error) for one in others)

    def _task_ids(self) -> Iterator[Difference]:
        ids = [set(run.task_ids) for run in self._right]
        missing = sorted(set.intersection(*ids) - set(self._run.task_ids))
        extra = [task for task in self._run.tasks if task.task_id not in set.union(*ids)]
        asked = [name for name in missing if name in self._case.watched or name in str(self._case.verdict)]
        if asked and len(missing) == len({task.task_id for task in extra}) == 1:
            yield Difference(
                extra[0].place, f"This task's id is `{extra[0].task_id}`, and it must be `{asked[0]}`."
            )
        for name in dict.fromkeys(task.task_id for task in evidence.concerned_tasks(self._case)):
            if name in set.intersection(*ids):
                mine, counts = self._run.instances(name), [len(run.instances(name)) for run in self._right]
                if _agreed(counts) and counts[0] != len(mine) and mine[0].tries:
                    has = f"has {len(mine)} mapped instances" if mine[0].map_index >= 0 else "is not mapped"
                    wanted = f"has {counts[0]} instances" if counts[0] > 1 else "runs once"
                    yield Difference(mine[0].place, f"`{name}` {has}. In a right run it {wanted}.")

    def _arrows(self) -> Iterator[Difference]:
        is_read = ".waits_for(" in self._case.asserted or "stream" in self._case.asserted
        order = self._run.task_ids
        for task, others in self._tasks:
            mine = self._run.waits_for(task.task_id)
            theirs = [run.waits_for(task.task_id) for run in self._right]
            missing = (set.intersection(*theirs) - mine) & set(order)
            for parent in sorted(missing, key=lambda name: (name not in others[0].upstream, name)):
                was_early = task.tries and order.index(task.task_id) < order.index(parent)
                if task.task_id in self._run.waits_for(parent):
                    words = f"`{parent}` waits for `{task.task_id}`. The arrow must point the other way."
                    yield Difference(task.place, words)
                elif is_read or was_early or (task.tries and not others[0].tries):
                    words = (
                        f"`{task.task_id}` does not wait for `{parent}`. An arrow between them is missing."
                    )
                    yield Difference(task.place, words)
            known = set.intersection(*(set(run.task_ids) for run in self._right))
            for parent in sorted((set(task.upstream) & known) - set.union(*theirs)):
                if is_read or (task.state in _NOT_RUN and all(one.tries for one in others)):
                    words = f"`{task.task_id}` waits for `{parent}`. In a right run it does not."
                    yield Difference(task.place, words)

    def _setting(self, owner: str, name: str, mine: dict[str, Any], theirs: list[dict[str, Any]]) -> str:
        values = [settings.get(name) for settings in theirs]
        if name not in mine or not _agreed(values) or mine[name] == values[0]:
            return ""
        if isinstance(mine[name], dict) or isinstance(values[0], dict):
            return ""
        unit = " seconds" * (name in _DURATIONS and isinstance(mine[name], int | float))
        shown = f"{mine[name]:g}" if unit else mine[name]
        wanted = f"{values[0]:g}" if name in _DURATIONS and values[0] else values[0]
        # The opposite of a switch is no secret.
        other = code(wanted) if isinstance(wanted, bool) else self._quoter.instead(wanted, "another value")
        return f"{owner} has `{name}` set to {code(shown)}{unit}. A right run has {other}."

    def _task_setting(self, name: str, task: TaskRun, others: list[TaskRun]) -> Iterator[Difference]:
        if words := self._setting(f"`{task.task_id}`", name, task.settings, [one.settings for one in others]):
            yield Difference(task.place, words)

    def _dag_setting(self, name: str) -> Iterator[Difference]:
        if words := self._setting("The DAG", name, self._run.settings, [one.settings for one in self._right]):
            yield Difference(None, words)

    def _settings_that_are_read(self) -> Iterator[Difference]:
        read = re.findall(r"""["'](\w+)["']""", self._case.asserted)
        if not read and self._run.state == "parsed":
            read = self._case.watched
        for name in read:
            for task, others in self._tasks:
                yield from self._task_setting(name, task, others)
            yield from self._dag_setting(name)

    def _settings_with_effects(self, task: TaskRun, others: list[TaskRun]) -> Iterator[Difference]:
        has_failed_to_render = bool(task.error and task.templates and not task.rendered)
        for name, effect in _SETTING_EFFECTS.items():
            if has_failed_to_render and name not in _SETTINGS_FOR_RENDERING:
                continue
            if all(effect(task) != effect(one) for one in others):
                yield from self._task_setting(name, task, others)
                yield from self._dag_setting(name)

    def _template_fields(self, task: TaskRun, others: list[TaskRun]) -> Iterator[Difference]:
        """A field that right answers render, where this run shows a template that was left as it is."""
        seen = str(
            [task.error, task.output, task.xcom, list(self._run.files), evidence.requests_of(self._run)]
        )
        for name, template in others[0].templates.items():
            is_rendered_by_all = all(one.rendered.get(name, template) != template for one in others)
            left = [part for part in re.findall(r"\{\{.*?\}\}", str(template)) if part in seen]
            if is_rendered_by_all and name not in task.templates and left:
                yield Difference(
                    task.place,
                    f"`{task.task_id}` got {code(left[0])} as plain text, since `{name}` is not one of "
                    f"the `template_fields` of `{task.operator}`.",
                )

    def _rendered(self, task: TaskRun, others: list[TaskRun]) -> Iterator[Difference]:
        if not task.rendered:
            return
        mine = dict(_leaves(task.rendered, ""))
        theirs = [dict(_leaves(one.rendered, "")) for one in others]
        # Where one field is all that separates this task from a right one, that field is the cause.
        for other in theirs:
            changed = [name for name in mine | other if mine.get(name) != other.get(name)]
            if len(changed) != 1 or (name := changed[0]) not in mine or name not in other:
                continue
            values = [one.get(name) for one in theirs]
            if mine[name] in values or not (isinstance(other[name], str) or _agreed(values)):
                continue
            if words := self._quoter.change(mine[name], other[name]):
                yield Difference(task.place, f"In `{task.name}`, the rendered `{name}` {words}")
        # However it is written, a right answer has to carry these values of the run's inputs.
        text = str([task.rendered, task.output])
        for name, value in theirs[0].items():
            for word in tokens(str(value)):
                is_input = len(word) > 2 and word not in self._quoter.private and word[0].isalnum()
                is_wanted = word in str(self._case.verdict) and all(word in str(one) for one in theirs)
                if is_input and is_wanted and word not in text and isinstance(mine.get(name), str):
                    yield Difference(
                        task.place,
                        f"In `{task.name}`, the rendered `{name}` is {code(mine[name].strip())}. "
                        f"In a right run it has {code(word)} in it.",
                    )

    def _requests(self, task: TaskRun | None) -> Iterator[str]:
        mine, theirs = evidence.requests_of(self._run), [evidence.requests_of(run) for run in self._right]
        if not task and not {"requests", "services"} & set(self._case.watched):
            return
        for sent, right, *others in zip(mine, *theirs, strict=False):
            if not _agreed([right, *others]):
                return
            line, right_line = evidence.request_line(sent), evidence.request_line(right)
            if line != right_line:
                yield f"The request was {code(line)}. A right run sends {code(right_line)}."
            elif sent["status"] != right["status"] and sent["authorization"] != right["authorization"]:
                header = f"was {code(sent['authorization'])}" if sent["authorization"] else "was not sent"
                yield f"The `Authorization` header {header}. A right run sends {code(right['authorization'])}."
        # A task that crashed stopped early, or began again, for that reason. Its error says more.
        if not mine or not _agreed(theirs) or (task and (task.error or "up_for_retry" in task.history)):
            return
        if following := theirs[0][len(mine) :]:
            line = evidence.request_line(following[0])
            yield f"The run stopped after request {len(mine)}. A right run goes on to {code(line)}."
        elif extra := mine[len(theirs[0]) :]:
            line = evidence.request_line(extra[0])
            yield f"The run also sent {code(line)}, as request {len(theirs[0]) + 1}. A right run does not."

    def _outcome(self, task: TaskRun, others: list[TaskRun]) -> Iterator[Difference]:
        """How a task ended. Of one that the check reads, only what the check's evidence does not say."""
        if not task.error and _agreed([(one.state, one.result) for one in others]):
            is_read = bool(re.search(rf"""["']{re.escape(task.task_id)}["']|\.states""", self._case.asserted))
            describe = self._result if task.state == others[0].state else self._state
            if words := describe(task, others[0], is_read):
                yield Difference(task.place, words)

    def _state(self, task: TaskRun, right: TaskRun, is_read: bool) -> str:
        if (task.state, right.state) == ("success", "failed"):
            statuses = [one["status"] or 0 for one in evidence.requests_of(self._run)]
            if statuses and statuses[-1] >= HTTPStatus.BAD_REQUEST:
                return f"`{task.name}` went on after the server answered {statuses[-1]}. In a right run it fails."
            if "BashOperator" in task.lineage and right.output and right.output[-1] in task.output:
                return f"`{task.name}` printed {code(right.output[-1])}, and still ended with exit code 0."
        if is_read or self._graded.is_graders_dag:
            return ""
        return f"`{task.name}` ended as `{task.state}`. In a right run it ends as `{right.state}`."

    def _result(self, task: TaskRun, right: TaskRun, is_read: bool) -> str:
        is_handed_on = task.downstream and not is_read and not self._graded.is_graders_dag
        # A command's result is its last line, which the evidence shows.
        is_a_line = "BashOperator" in (*task.lineage, *right.lineage)
        if right.result in (None, task.result) or (is_a_line and not is_handed_on):
            return ""
        if task.result is None:
            return f"`{task.name}` ran to its end and returned nothing. In a right run it returns a value."
        if kinds := self._quoter.change_of_type(task.result, right.result):
            # For the next task, a value of another shape may only be another design.
            return (
                f"The result of `{task.name}` {kinds}"
                if is_read or str(task.result) == str(right.result)
                else ""
            )
        if not is_handed_on or isinstance(task.result, dict):
            return ""
        instead = self._quoter.instead(right.result, "another value")
        return f"`{task.name}` returned {code(task.result)}. In a right run it returns {instead}."

    def _hidden_failure(self) -> Iterator[Difference]:
        failed = [task.name for task in self._run.tasks if task.state == "failed"]
        if failed and self._run.state == "success" and all(run.state == "failed" for run in self._right):
            yield Difference(
                None,
                f"`{failed[0]}` failed, and the run still succeeded. A run takes its state only from the tasks "
                "that have nothing after them.",
            )

    def _file_names(self) -> Iterator[Difference]:
        theirs = [set(run.files) for run in self._right]
        missing = set.intersection(*theirs) - set(self._run.files)
        extra = set(self._run.files) - set.union(*theirs)
        if len(missing) == len(extra) == 1 and (wanted := missing.pop()) in str(self._case.verdict):
            yield Difference(None, f"The run wrote {code(extra.pop())}. A right run writes {code(wanted)}.")
