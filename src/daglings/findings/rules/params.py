"""Params and conf that are invalid, are not found, or do not have the intended value."""

import ast
import re

from daglings.findings.analysis import jinja
from daglings.findings.analysis.data_flow import expression_for, pasted
from daglings.findings.analysis.names import closest
from daglings.findings.analysis.python import inside, key_read, last_name, text_of
from daglings.findings.analysis.run import Analysis, listing
from daglings.findings.analysis.unexecuted import context_uses
from daglings.findings.evidence import Turn
from daglings.findings.rule import Hits, rule
from daglings.record import Place


def _declared_at(analysis: Analysis, name: str, near: Place | None = None) -> Place | None:
    keys = [key for node in analysis.code.all(ast.Dict) for key in node.keys if key and text_of(key) == name]
    own = inside(analysis.code.argument(near, "params"), ast.Constant)
    best = max(
        keys, key=lambda key: (key in own, "params" in analysis.code.keyword_around(key)), default=None
    )
    return analysis.code.place(best)


def _missing_key(analysis: Analysis, turn: Turn) -> tuple[str, str]:
    """`params` or `dag_run.conf`, and the key that a template or Python code did not find in it."""
    failure = analysis.diagnosis(turn)
    if turn.failure.type != "KeyError":
        return failure.undefined_attribute
    reads = filter(None, map(key_read, failure.suspects(ast.Subscript)))
    return next((read for read in reads if repr(read[1]) == turn.failure.message), ("", ""))


def _slip_advice(name: str, meant: str) -> tuple[str, str]:
    return f"There is no param called `{name}`, but there is `{meant}`.", "Use the same name in both places."


def _misspelt_in_function(analysis: Analysis, turn: Turn) -> Hits:
    """A run's conf can add any name to `params`, so only one that is close to a declared name is a sure mistake."""
    parents = [analysis.code.parent(use) for use in context_uses(analysis, turn, "params")]
    reads = [(text_of(up.slice), up) for up in parents if isinstance(up, ast.Subscript)]
    unused = turn.params.keys() - {name for name, _ in reads}
    known = {*turn.params, *(name for name, node in reads if isinstance(node.ctx, ast.Store))}
    for name, node in reads:
        if name and name not in known and (meant := closest(name, unused, 0.82)):
            yield analysis.code.place(node), *_slip_advice(name, meant)


@rule("failure", "`'dict object' has no attribute ...`, on `params` or `dag_run.conf`", is_predictable=True)
def param_not_found(analysis: Analysis, turn: Turn) -> Hits:
    """The name is misspelt or not declared, or `dag_run.conf` is read for a param's default."""
    if not turn.failure.type:
        yield from _misspelt_in_function(analysis, turn) if turn.params else ()
        return
    owner, name = _missing_key(analysis, turn)
    if owner not in ("params", "dag_run.conf"):
        return
    for field in ("parameters", "op_kwargs", "templates_dict", "env"):
        if (
            name not in turn.params
            and isinstance(given := turn.task.templates.get(field), dict)
            and name in given
            and analysis.diagnosis(turn).in_template
        ):
            yield (
                analysis.argument_place(turn.task, field),
                f"`{name}` is given in `{field}`, but the template reads it from `params`, which is "
                "another argument.",
                f'Give it in `params={{"{name}": ...}}`.'
                + " Or write a placeholder in the query, to bind it." * (field == "parameters"),
            )
            return
    if whole := turn.failure.site and jinja.hyphenated(turn.failure.site.text, name):
        message, fix = f"Jinja reads the hyphen in `{whole}` as a minus sign.", f"Write `{owner}[{whole!r}]`."
    elif name in turn.params:
        message = (
            f"`dag_run.conf` holds only what this run was started with, and not the default of `{name}`."
        )
        fix = f"Read `{name}` from `params`, which has the conf's values and the defaults for the rest."
    elif name in turn.names and name in jinja.DATED_NAMES | {"run_id"}:
        message = f"`{name}` is not in `{owner}`. It is a separate name in the context."
        fix = f"Write just `{name}`." if turn.failure.type != "KeyError" else "Take it from the context."
    elif meant := closest(name, turn.params):
        message, fix = _slip_advice(name, meant)
    elif analysis.evidence.graded and owner != "params":
        return
    else:
        message = f"This run has no value for `{name}`. The task's params are: {listing(turn.params)}."
        fix = f'Declare it with a default, `params={{"{name}": ...}}`, and read it from `params`.'
    yield analysis.failure_place(turn, name), message, fix


@rule("task", "`dag_run.conf.get(...)` gives `None`, though the param has a default")
def conf_has_no_defaults(analysis: Analysis, turn: Turn) -> Hits:
    """`dag_run.conf` holds only what the run was started with."""
    for rendering in turn.renderings:
        for piece in (piece for _, piece in pasted(rendering) if piece.value == "None"):
            found = next(map(key_read, jinja.as_python(written := expression_for(rendering, piece))), None)
            if found and found[0] == "dag_run.conf" and turn.params.get(found[1]) is not None:
                yield (
                    analysis.place(turn, rendering.site(piece.line), written),
                    f"This run's conf has no `{found[1]}`, and conf does not hold a param's default, "
                    "so this is `None`.",
                    f"Write `params.{found[1]}`.",
                )


@rule("failure", "`... is not allowed to define a Schedule, as there are required params`")
def required_param_on_schedule(analysis: Analysis, turn: Turn) -> Hits:
    """A scheduled run has no conf to give a value to a param that has no valid default."""
    if "required params without default" in turn.failure.message:
        params = [call for call in analysis.code.all(ast.Call) if last_name(call) == "Param"]
        bare = [
            call for call in params if not call.args and all(word.arg != "default" for word in call.keywords)
        ]
        for call in bare or params[: len(params) == 1]:
            yield (
                analysis.code.place(call),
                "This param has no valid default, and the DAG has a schedule. A scheduled run could "
                "never fill it in.",
                "Give `Param` a default that fits its rules as the first argument. "
                "Only a DAG with no schedule can do without one.",
            )


@rule("failure", "`Invalid input for param ...`")
def invalid_param(analysis: Analysis, turn: Turn) -> Hits:
    """A param's value breaks its own rules. Airflow does not convert `"5"` to `5`."""
    if not (found := re.search(r"Invalid input for param '?([^\s:']+)'?: (.*)", turn.failure.message)):
        return
    name, reason = found.groups()
    is_given, is_required = name in analysis.run.conf, "No value passed" in reason
    if "TriggerDagRunOperator" in turn.task.lineage:
        fix = "Give it a value that fits. A template gives text, so for a number put the task's result in the dict."
        yield (
            analysis.argument_place(turn.task, "conf"),
            f"The DAG that `{turn.task.task_id}` starts refuses the conf for its param `{name}`: {analysis.show(reason)}.",
            f"Add `{name}` to `conf`." if is_required else fix,
            "between-dags",
        )
        return
    if analysis.evidence.graded and (is_given or is_required):
        return
    if is_required:
        message, fix = (
            f"The param `{name}` has no default, and the run's conf does not give it.",
            "Give it in the conf, or add a default.",
        )
    else:
        value = "The conf value" if is_given else "The default"
        message = f"{value} for `{name}` breaks the param's rules: {analysis.show(reason)}."
        fix = "Give a value that fits, or change the rules. Airflow does not convert text to a number."
    yield _declared_at(analysis, name) or analysis.failure_place(turn), message, fix


def _reads(analysis: Analysis, turn: Turn, name: str) -> bool:
    return any(
        key_read(node) in (("params", name), ("dag_run.conf", name))
        for node, _ in analysis.expressions_of(turn)
    )


@rule("task", "A task's own param is replaced by the run's conf")
def conf_overrides_task_param(analysis: Analysis, turn: Turn) -> Hits:
    """Conf overrides every param of that name, even one that a task sets for itself."""
    own, shared = turn.task.settings.get("params", {}), analysis.run.settings.get("params", {})
    for name in own.keys() & analysis.run.conf.keys():
        others = (
            [shared] if name in shared else [task.settings.get("params", {}) for task in analysis.run.tasks]
        )
        is_special = any(other.get(name, own[name]) != own[name] for other in others)
        if is_special and own[name] != analysis.run.conf[name] and _reads(analysis, turn, name):
            yield (
                _declared_at(analysis, name, turn.task.place),
                f"`{turn.task.task_id}` sets `{name}` to {analysis.show(own[name])}, but the run's conf has `{name}` "
                "too, and conf overrides even a task's own params.",
                "Give the task's value a name that conf does not use, or write it directly in the template.",
            )


@rule("run", "The conf seems to be ignored", blames_inputs=True, severity="warning")
def misspelt_conf_key(analysis: Analysis, turn: Turn) -> Hits:
    """Airflow accepts any key in conf, so a misspelt one leaves the param at its default."""
    declared = {name for task in analysis.run.tasks for name in task.settings.get("params", ())}
    for key in analysis.run.conf.keys() - declared:
        meant = closest(key, declared - analysis.run.conf.keys(), 0.8)
        if meant and not any(
            re.search(rf"\b{re.escape(key)}\b", text) for text in (analysis.literals, *analysis.templates)
        ):
            yield (
                _declared_at(analysis, meant),
                f"The run's conf has `{key}`, which nothing reads, so the param `{meant}` kept its default.",
                f"Call it `{meant}` in the conf.",
            )


@rule("task", "A change to `params` is gone in the next task")
def params_changed_in_task(analysis: Analysis, turn: Turn) -> Hits:
    """Each task gets its own copy of `params` and of the conf."""
    if not turn.task.downstream:
        return
    function = analysis.function(turn)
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
        readers = (other for other in analysis.turns if other is not turn and _reads(analysis, other, key))
        reader = next(
            (one for one in readers if turn.task.task_id in analysis.upstream(one.task.task_id)), None
        )
        if reader:
            yield (
                analysis.code.place(target),
                f"This changes `{key}` only in this task's own copy of `{holder}`. "
                f"`{reader.task.task_id}` never sees it.",
                "Return the new value, and pass it to the next task as an XCom.",
            )
