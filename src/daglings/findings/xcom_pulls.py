"""An XCom pull that found nothing, and why."""

import ast
import re
from collections.abc import Iterator

from daglings.findings.case import Case, closest, is_sensor, listing
from daglings.findings.code import inside, last_name, returns_a_value, text_of
from daglings.findings.evidence import Pull, Turn
from daglings.findings.kind import Hits, finding
from daglings.record import Place, TaskRun

_RETURNED = "return_value"


def _ids(pull: Pull) -> list[str]:
    return [pull.task_ids] if isinstance(pull.task_ids, str) else list(pull.task_ids or ())


def _expects_nothing(case: Case, pull: Pull) -> bool:
    return pull.has_default or bool(re.search(r"\bor\b|\bif\b|\|\s*(default|d\()", case.site_text(pull.site)))


def _named_sources(turn: Turn) -> list[tuple[Pull, str]]:
    return [(pull, name) for pull in turn.pulls for name in _ids(pull) if name != turn.task.task_id]


def _empty_pulls(case: Case, turn: Turn) -> Iterator[tuple[Pull, TaskRun]]:
    """Those from a task that succeeded. One that was skipped or failed explains itself."""
    for pull, name in _named_sources(turn):
        source = case.turn_of[name].task if name in case.turn_of else None
        is_empty = (
            source and source.state == "success" and pull.key not in source.xcom and source.map_index < 0
        )
        if source and is_empty and not (pull.site and _expects_nothing(case, pull)):
            yield pull, source


def _place(case: Case, turn: Turn, pull: Pull, fragment: str) -> Place | None:
    place = case.place(turn, pull.site, fragment if fragment in case.site_text(pull.site) else "xcom_pull")
    if pull.site and pull.site.template is None:
        named = (
            node for node in inside(case.code.statement(place), ast.Constant) if text_of(node) == fragment
        )
        return case.code.place(next(named, None)) or place
    return place


@finding("task", 8, "`xcom_pull(key=...)` gives `None`")
def pull_without_task_ids(case: Case, turn: Turn) -> Hits:
    """In Airflow 3, a pull with no `task_ids` looks only at the task that pulls."""
    for pull in turn.pulls:
        if (
            pull.task_ids is None
            and pull.result is None
            and pull.key not in turn.task.xcom.keys() - {_RETURNED}
        ):
            upstream = case.upstream(turn.task.task_id)
            for source in [
                name for name, task in case.tasks.items() if name in upstream and pull.key in task.xcom
            ][-1:]:
                yield (
                    _place(case, turn, pull, "xcom_pull"),
                    f"With no `task_ids`, this pull looks only at `{turn.task.task_id}` itself, and gives `None`. "
                    f"It was `{source}` that pushed `{pull.key}`.",
                    f"Add `task_ids={source!r}`.",
                )


@finding("task", 8, "`xcom_pull(task_ids=...)` gives `None`")
def pull_from_unknown_task(case: Case, turn: Turn) -> Hits:
    """No task has that id: it is misspelt, is a Python variable's name, or lacks its group's prefix."""
    for pull, name in _named_sources(turn):
        if name in case.tasks or "{{" in name:
            continue
        assigned = [
            case.code.span(node) for node in case.code.all(ast.Assign) if last_name(node.targets[0]) == name
        ]
        held = [one for one, task in case.tasks.items() if any(task.place in span for span in assigned)]
        message = f"No task has the id `{name}`, so this pull finds nothing."
        if grouped := [one for one in case.tasks if one.endswith(f".{name}")]:
            group = turn.task.task_id.rpartition(".")[0]
            meant: str | None = max(grouped, key=lambda one: one.startswith(f"{group}."))
            message += " A task in a group has the group's id in front of its own."
        elif held:
            meant = held[0]
            message += " That is the name of the Python variable."
        else:
            meant = closest(name, case.tasks.keys() - {turn.task.task_id}, 0.6)
        fix = f"Write `{meant}`." if meant else f"Use one of the DAG's task ids: {listing(case.tasks)}."
        yield _place(case, turn, pull, name), message, fix


@finding("task", 8, "A pull gives `None`, or works only some of the time")
def pull_without_dependency(case: Case, turn: Turn) -> Hits:
    """Pulling does not make a task wait for the one that pushes."""
    me = turn.task.task_id
    if is_sensor(turn.task):
        return
    for pull, name in _named_sources(turn):
        if (
            not pull.site
            or name not in case.tasks
            or name in turn.task.upstream
            or _expects_nothing(case, pull)
        ):
            continue
        if name not in case.upstream(me):
            effect = (
                "It ran first, and found nothing."
                if pull.result is None
                else "This time the order was lucky."
            )
            yield (
                _place(case, turn, pull, name),
                f"`{me}` pulls from `{name}`, but does not wait for it. {effect}",
                f"Put `{name}` upstream of `{me}`, with `>>`.",
            )


@finding("task", 8, "`XComArg result ... is not found`, or a pull by key gives `None`")
def key_never_pushed(case: Case, turn: Turn) -> Hits:
    """The key is misspelt, or is inside a returned dict that was not split with `multiple_outputs`."""
    for pull, source in _empty_pulls(case, turn):
        key, pushed = pull.key, source.xcom.keys()
        place = _place(case, turn, pull, key) if pull.site else case.place_of(turn, key)
        if isinstance(source.result, dict) and key in source.result:
            yield (
                place if pull.site else case.turn_of[source.task_id].function or source.place,
                f"`{source.task_id}` returns one dict, as one XCom. `{turn.task.task_id}` asks for an XCom with "
                f"the key `{key}`, and there is none.",
                f"Set `multiple_outputs=True` on `{source.task_id}`, or take the whole dict and read `[{key!r}]` from it.",
            )
        elif pushed and (key != _RETURNED or pull.site):
            pusher = case.code.source(case.function(case.turn_of[source.task_id]))
            # A key that the task's code names is pushed on other inputs.
            if not re.search(rf"['\"]{re.escape(key)}['\"]" if key != _RETURNED else r"return \S", pusher):
                meant = closest(key, pushed) or min(pushed)
                yield (
                    place,
                    f"`{source.task_id}` pushed nothing under the key `{key}`. Its keys are: {listing(pushed)}.",
                    "Leave `key` out to get what it returned."
                    if meant == _RETURNED
                    else f"Ask for the key `{meant}`.",
                )


@finding("task", 8, "A task's result is `None` in the next task")
def nothing_pushed(case: Case, turn: Turn) -> Hits:
    """The upstream task returns nothing, or has `do_xcom_push=False`."""
    for pull, source in _empty_pulls(case, turn):
        if source.xcom:
            continue
        function = case.function(case.turn_of[source.task_id])
        wanted = f"so `{turn.task.task_id}` gets `None` from it."
        if source.settings.get("do_xcom_push") is False:
            yield (
                case.argument_place(source, "do_xcom_push"),
                f"`{source.task_id}` has `do_xcom_push=False`, {wanted}",
                "Remove that argument.",
            )
            continue
        if is_sensor(source):
            is_needed = pull.site or turn.failure.type == "TypeError"
            if (
                is_needed
                and function
                and function.name != "execute"
                and "PokeReturnValue(" not in case.all_code
            ):
                yield (
                    case.code.place(function),
                    f"A sensor takes what `{function.name}` returns only as a yes or a no, {wanted}",
                    "Return `PokeReturnValue(is_done=..., xcom_value=...)`.",
                    14,
                )
            continue
        # Passing an empty result is also a way to order tasks, so it has to have been missed.
        is_missed = pull.site or "None" in f"{turn.task.output} {turn.task.xcom} {turn.failure.message}"
        if (
            is_missed
            and function
            and not returns_a_value(function)
            and "xcom_push" not in case.code.source(function)
        ):
            calls = [call for call in inside(function, ast.Call) if last_name(call) == "execute"]
            yield (
                case.code.place(calls[-1] if calls and function.name == "execute" else function),
                f"`{function.name}` returns nothing, {wanted}",
                "Return the value. Printing it does not push it.",
            )
