"""Params whose value is not the one meant."""

import ast
import re

from daglings.findings.case import Case, closest
from daglings.findings.code import inside, last_name, text_of
from daglings.findings.evidence import Turn
from daglings.findings.kind import Hits, finding
from daglings.findings.params import declared_at


def _reads(case: Case, turn: Turn, name: str) -> bool:
    texts = [*(rendering.template for rendering in turn.renderings), case.code.source(case.function(turn))]
    return any(re.search(rf"(params|conf)\W{{1,4}}(get\(.)?{re.escape(name)}\b", text) for text in texts)


@finding("task", 3, "A task's own param is replaced by the run's conf")
def conf_overrides_task_param(case: Case, turn: Turn) -> Hits:
    """Conf overrides every param of that name, even one that a task sets for itself."""
    own, shared = turn.task.settings.get("params", {}), case.run.settings.get("params", {})
    for name in own.keys() & case.run.conf.keys():
        others = [shared] if name in shared else [task.settings.get("params", {}) for task in case.run.tasks]
        is_special = any(other.get(name, own[name]) != own[name] for other in others)
        if is_special and own[name] != case.run.conf[name] and _reads(case, turn, name):
            yield (
                declared_at(case, name, turn.task.place),
                f"`{turn.task.task_id}` sets `{name}` to {case.show(own[name])}, but the run's conf has `{name}` "
                "too, and conf overrides even a task's own params.",
                "Give the task's value a name that conf does not use, or write it straight into the template.",
            )


@finding("run", 6, "The conf seems to be ignored", blames_inputs=True)
def misspelt_conf_key(case: Case, turn: Turn) -> Hits:
    """Airflow accepts any key in conf, so a misspelt one leaves the param at its default."""
    declared = {name for task in case.run.tasks for name in task.settings.get("params", ())}
    for key in case.run.conf.keys() - declared:
        meant = closest(key, declared - case.run.conf.keys(), 0.8)
        if meant and not any(
            re.search(rf"\b{re.escape(key)}\b", text) for text in (case.all_code, *case.templates)
        ):
            yield (
                declared_at(case, meant),
                f"The run's conf has `{key}`, which nothing reads, so the param `{meant}` kept its default.",
                f"Call it `{meant}` in the conf.",
            )


@finding("task", 8, "A change to `params` is gone in the next task")
def params_changed_in_task(case: Case, turn: Turn) -> Hits:
    """Each task gets its own copy of `params` and of the conf."""
    if not turn.task.downstream or not re.search(r"params|conf", case.all_code):
        return
    function = case.function(turn)
    stores = [
        (node.value, text_of(node.slice))
        for node in inside(function, ast.Subscript)
        if isinstance(node.ctx, ast.Store)
    ]
    for call in inside(function, ast.Call):
        if isinstance(call.func, ast.Attribute) and call.func.attr == "update":
            keys = [text_of(key) for given in inside(call, ast.Dict) for key in given.keys]
            stores += [(call.func.value, key) for key in (*keys, *(word.arg for word in call.keywords))]
    for target, key in stores:
        holder = last_name(target) or text_of(getattr(target, "slice", None))
        if not key or holder not in ("params", "conf"):
            continue
        readers = (other for other in case.turns if other is not turn and _reads(case, other, key))
        reader = next((one for one in readers if turn.task.task_id in case.upstream(one.task.task_id)), None)
        if reader:
            yield (
                case.code.place(target),
                f"This changes `{key}` only in this task's own copy of `{holder}`. `{reader.task.task_id}` never sees it.",
                "Return the new value, and pass it to the next task as an XCom.",
            )
