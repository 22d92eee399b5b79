"""Names and attributes that a Jinja expression cannot find, or uses in the wrong way."""

import ast
import re

from jinja2 import nodes

from daglings.findings.analysis import jinja
from daglings.findings.analysis.data_flow import pasted
from daglings.findings.analysis.names import (
    CONNECTION_FIELDS,
    TemplateScope,
    closest,
    replacement,
    undated_advice,
)
from daglings.findings.analysis.python import last_name, mentioned
from daglings.findings.analysis.run import Analysis, listing
from daglings.findings.evidence import Turn
from daglings.findings.rule import Hits, rule
from daglings.record import Place

_TOPICS = {"var": "variables", "conn": "connections", "macros": "macros"}
_TOPICS |= dict.fromkeys(jinja.DATED_NAMES, "dates")


@rule("failure", "`'execution_date' is undefined`")
def removed_name(analysis: Analysis, turn: Turn) -> Hits:
    """Airflow 3 removed the name from the context."""
    owner, attribute = analysis.diagnosis(turn).undefined_attribute
    name = analysis.diagnosis(turn).undefined_name or (
        attribute if owner in ("dag_run", "ti", "task_instance") else ""
    )
    if name not in jinja.REMOVED_NAMES:
        return
    message, fix = f"Airflow 3 removed `{name}`.", f"Write `{jinja.REMOVED_NAMES[name]}` in its place."
    if name == "execution_date" and analysis.run.settings.get("schedule"):
        message += " On a schedule, it was the start of the run's data interval."
        fix = (
            "For that, write `data_interval_start`, and use a timetable that has intervals, such as "
            "`CronDataIntervalTimetable`. For the date of the run itself, write `logical_date`."
        )
    yield analysis.failure_place(turn, name), message, fix


@rule("failure", "`'ds' is undefined`")
def no_logical_date(analysis: Analysis, turn: Turn) -> Hits:
    """A run with no logical date has no `ds`, `ts` or data interval."""
    failure = analysis.diagnosis(turn)
    name = failure.undefined_name or failure.undefined_attribute[0].removeprefix("dag_run.")
    if name in jinja.DATED_NAMES and analysis.run.date is None:
        yield analysis.failure_place(turn, name), *undated_advice(analysis.run, name, in_template=True)


def _bare_import(analysis: Analysis, turn: Turn) -> Place | None:
    """Where the file that failed on one of the context's names was imported without the context."""
    site = turn.failure.site
    if analysis.diagnosis(turn).undefined_name not in turn.names or not site or not site.file:
        return None
    for rendering in turn.renderings:
        for tag in jinja.tree(rendering.template).find_all((nodes.Import, nodes.FromImport)):
            name = getattr(getattr(tag, "template", None), "value", None)
            if name and site.file.endswith(name) and not getattr(tag, "with_context", False):
                return analysis.place(turn, rendering.site(tag.lineno), name)
    return None


@rule("failure", "`'ds' is undefined`, inside a macro from another file")
def imported_without_context(analysis: Analysis, turn: Turn) -> Hits:
    """An imported file sees none of the run's names, unless the import asks for that."""
    yield (
        _bare_import(analysis, turn),
        f"The file that this imports uses `{analysis.diagnosis(turn).undefined_name}`, and an "
        "imported file does not see the context.",
        "End the import with `with context`, or pass the value to the macro as an argument.",
    )


def _advice(analysis: Analysis, turn: Turn, site: Place, name: str) -> tuple[str, str, str | None]:
    unknown = f"The template has no name `{name}`."
    failure, unquoted = analysis.diagnosis(turn), f"`{name}` has no quotes, so Jinja reads it as a name."
    calls, keyed = failure.suspects(ast.Call), failure.suspects(ast.Subscript)
    pulled = [one for call in calls if last_name(call) == "xcom_pull" for one in (*call.args, *call.keywords)]
    if name not in turn.params and name in mentioned(*pulled):
        return unquoted, "Give the task's id, or the key, in quotes.", "xcom"
    if name in mentioned(*(one.slice for one in keyed)) & {*turn.params, *analysis.run.conf}:
        return unquoted, f"Write `[{name!r}]`.", None
    is_called = any(last_name(call) == name for call in calls)
    evidence = analysis.evidence
    variables = [
        *evidence.inputs.variables,
        *[name] * (f"AIRFLOW_VAR_{name.upper()}" in evidence.environment),
    ]
    # A macro is called, or is a module. A name that stands alone was not meant as one.
    is_alone = not is_called and all(last_name(one.value) != name for one in failure.suspects(ast.Attribute))
    macros = [macro for macro in evidence.macros if not (is_alone and macro == name)]
    scope = TemplateScope(turn.names, turn.params, macros, variables, analysis.run.date is not None)
    if found := scope.exact(name):
        return found.reason, f"Write `{found.instead}`.", found.topic
    if name in analysis.run.settings.get("user_defined_filters", ()) or (
        name in evidence.filters and is_called
    ):
        return f"`{name}` is a filter, and cannot be called as a function.", f"Write `value | {name}`.", None
    if name in jinja.assigned_names(site.template or ""):
        return (
            f"`{name}` is set in this template, but not where it is read. A name that a loop sets exists only there.",
            "Set it before it is read. To keep a value after a loop, use `namespace()`.",
            None,
        )
    if name == "loop":
        message = "`loop` exists only between `{% for %}` and `{% endfor %}`."
        return message, "Outside the loop, count the items with `| length`.", None
    if analysis.scopes.anywhere(name):
        message = f"`{name}` is a name in your Python, and a template cannot see those."
        if is_called or not isinstance(analysis.scopes.anywhere(name)[0], ast.Name | ast.arg):
            return message, f'Give it to the DAG: `user_defined_macros={{"{name}": {name}}}`.', "user-defined"
        return message, f'Pass it in with `params={{"{name}": {name}}}`, and write `params.{name}`.', "params"
    if found := scope.near(name, site.template or ""):
        return found.reason, f"Write `{found.instead}`.", found.topic
    if re.search(rf"\w-{name}\b", site.text):
        message = "Jinja reads the hyphen in this name as a minus sign."
        return message, "Put the name in quotes and square brackets.", None
    if any(isinstance(one, ast.Name) and one.id == name for call in calls for one in call.args[1:]):
        return (
            unknown,
            f"If you mean that word as text, write `{name!r}`. Pass a value in through `params`.",
            None,
        )
    fix = "Pass the value in through `params`. If the braces are for another tool, wrap them in `{% raw %}`."
    return unknown, fix, None


@rule("failure", "`'timedelta' is undefined`, or any other name")
def undefined_name(analysis: Analysis, turn: Turn) -> Hits:
    """The name is misspelt, lacks its prefix, or exists only in Python."""
    name = analysis.diagnosis(turn).undefined_name
    # A name that is in no string or file was made by Python, so respelling it is not the fix.
    is_written = any(name in text for text in (analysis.literals, *analysis.template_files))
    is_written = is_written or bool(turn.failure.site and turn.failure.site.file)
    if name and is_written and not _bare_import(analysis, turn):
        yield (
            analysis.failure_place(turn, name),
            *_advice(analysis, turn, turn.failure.site or Place("", 1), name),
        )


@rule("failure", "`... has no attribute ...`, in a template")
def undefined_attribute(analysis: Analysis, turn: Turn) -> Hits:
    """An attribute of `macros`, `var`, `ti`, a date or a connection is misspelt or does not exist."""
    owner, name = analysis.diagnosis(turn).undefined_attribute
    root, meant = owner.partition(".")[0], closest(name, turn.failure.on_offer)
    template = (turn.failure.site and turn.failure.site.template) or ""
    is_data = re.search("'(dict object|None|str object|list object)'", turn.failure.message)
    if new := not is_data and replacement(name, turn.failure.on_offer):
        message, fix = f"Airflow 3 removed `{name}`.", f"Write `{owner}.{new}`."
    elif owner == "var":
        message, fix = "`var` holds only `value` and `json`.", f"Write `var.value.{name}`."
    elif owner in jinja.EVENT_NAMES:
        message = f"`{owner}` is looked up by an asset, and not by its name as text."
        fix = f"Write `{owner}.for_asset(name={name!r})`."
    elif owner == f"macros.{name}" or (owner == "macros.datetime" and name in analysis.evidence.macros):
        message, fix = f"`{owner}` is already the class, and not Python's module.", f"Write `macros.{name}`."
    elif owner.startswith("conn.") and name in CONNECTION_FIELDS:
        message, fix = f"A connection has no `{name}`.", f"Write `{CONNECTION_FIELDS[name]}`."
    elif owner == "macros":
        meant = closest(name, analysis.evidence.macros)
        message = f"There is no macro called `{name}`."
        fix = (
            f"Write `macros.{meant}`." if meant else f"Use one of these: {listing(analysis.evidence.macros)}."
        )
        if not meant and re.search(rf"macros\.{re.escape(name)}\.\w", getattr(turn.failure.site, "text", "")):
            message = f"Airflow has loaded no plugin called `{name}` that has macros."
            fix = "Check the plugin's `name`, and that it is in the plugins folder or has an `airflow.plugins` entry point."
        fix = f"A macro of your own has no prefix: write `{name}`." if name in turn.names else fix
    elif root.startswith("prev_") and root.endswith("_success"):
        message, fix = (
            f"No earlier run has succeeded, so `{root}` is `None`.",
            "Test it with `if`, or give a fallback with `or`.",
        )
    elif meant and "'dict object'" in turn.failure.message and owner not in ("", "params", "dag_run.conf"):
        message, fix = f"`{owner}` has no key `{name}`.", f"Write `{meant}`."
    elif "'dict object'" in turn.failure.message and f"{owner}.{name}" in jinja.conditions(template):
        message = f"`{owner}` has no key `{name}`, and in Airflow even an `if` fails on what is undefined."
        fix = f"Test `{owner}.{name} is defined`, or `{owner}.get({name!r})`."
    elif (
        owner
        and (name in ("len", "size") or name in analysis.evidence.filters)
        and not re.search("'None'|'dict object'", turn.failure.message)
    ):
        message = f"`{owner}` has no attribute `{name}`. Jinja does that with a filter."
        fix = f"Write `{owner} | {name if name in analysis.evidence.filters else 'length'}`."
    elif owner and "'list object'" in turn.failure.message:
        message, fix = (
            f"`{owner}` is a list, so it has no `{name}`.",
            "Loop over it, or take one item by its position.",
        )
    elif root in jinja.AIRFLOW_NAMES - {"params", "var"} and not is_data and name in turn.names:
        message, fix = (
            f"`{name}` is a separate name, and not an attribute of `{owner}`.",
            f"Write just `{name}`.",
        )
    elif owner and not is_data and meant:
        message, fix = f"`{owner}` has no attribute `{name}`.", f"Write `{meant}`."
    else:
        return
    yield (
        analysis.failure_place(turn, name),
        message,
        fix,
        analysis.diagnosis(turn).topic or _TOPICS.get(root),
    )


@rule("task", "The output has `<built-in method items of dict ...>`")
def method_not_value(analysis: Analysis, turn: Turn) -> Hits:
    """A method is not called, or a key such as `items` is also the name of a dict's method."""
    for rendering in turn.renderings:
        for _, piece in pasted(rendering):
            if found := re.match(r"<(?:built-in method|bound method|function) (?:\w+\.)*(\w+)", piece.value):
                name = found[1]
                yield (
                    analysis.place(turn, rendering.site(piece.line), name),
                    f"`.{name}` is a method, so the template printed the method itself.",
                    f"For the key, write `[{name!r}]`."
                    if " of dict" in piece.value
                    else f"Call it: `{name}()`.",
                )


@rule("task", "A total or a flag that a loop sets has its first value after the loop")
def set_inside_loop(analysis: Analysis, turn: Turn) -> Hits:
    """What `{% set %}` assigns in a loop is gone when that pass of the loop ends."""
    for rendering in (one for one in turn.renderings if "{%" in one.template):
        # The names that a loop has set, and that nothing has set since.
        lost: dict[str, int] = {}
        for statement in jinja.tree(rendering.template).body:
            names = list(statement.find_all(nodes.Name))
            stored = {name.name: name.lineno for name in names if name.ctx == "store"}
            for name in {name.name for name in names if name.ctx == "load"} & lost.keys() - stored.keys():
                yield (
                    analysis.place(turn, rendering.site(lost[name]), name),
                    f"This sets `{name}` inside a loop. After the loop, `{name}` is again what it was before.",
                    f"Start with `{{% set ns = namespace({name}=...) %}}` and set `ns.{name}`, or "
                    "use a filter such as `sum`.",
                )
            lost = {name: line for name, line in lost.items() if name not in stored}
            if isinstance(statement, nodes.For):
                targets = (one.target for one in statement.find_all(nodes.Assign))
                lost |= {target.name: target.lineno for target in targets if isinstance(target, nodes.Name)}
