"""Arguments that Airflow refuses or ignores, for their type or their value."""

import ast
import re
from datetime import date
from itertools import chain
from typing import Any

from daglings.findings.analysis import jinja, signatures
from daglings.findings.analysis.data_flow import parts
from daglings.findings.analysis.failure import Argument
from daglings.findings.analysis.names import closest
from daglings.findings.analysis.python import inside, text_of
from daglings.findings.analysis.run import Analysis, listing
from daglings.findings.analysis.signatures import Mismatch
from daglings.findings.analysis.values import Evaluator, is_a, is_known
from daglings.findings.evidence import Turn
from daglings.findings.rule import Hits, rule

_PRESETS = ("@once", "@continuous", "@hourly", "@daily", "@weekly", "@monthly", "@quarterly", "@yearly")
_SCHEMA_KEYWORDS = {"min": "minimum", "max": "maximum", "min_value": "minimum", "max_value": "maximum"}
_SCHEMA_KEYWORDS |= {"choices": "enum", "options": "enum", "values": "enum", "regex": "pattern"}
_SCHEMA_KEYWORDS |= {"min_length": "minLength", "max_length": "maxLength", "min_items": "minItems"}
_SCHEMA_TYPES = {"int": "integer", "str": "string", "float": "number", "bool": "boolean"}
_SCHEMA_TYPES |= {"list": "array", "dict": "object", "text": "string"}


def _type_fix(found: Mismatch, value: Any, in_template: bool) -> str:
    wanted = found.wanted
    if "dict" in wanted and is_a(value, set):
        return "Put a colon, and not a comma, between each key and its value."
    if wanted == "a dict":
        return 'Give each value a name: `{"name": value}`.'
    if wanted == "a list":
        return "Put square brackets around it."
    if "Asset" in wanted:
        return 'Wrap each name: `Asset("name")`.'
    if (
        "timedelta" in wanted
        and "text" not in wanted
        and not (type(value) is str and value.isdigit() and "number" in wanted)
    ):
        return f"Write a length of time, such as `timedelta(seconds={value if type(value) is int else 300})`."
    if "datetime" in wanted:
        return "Write it as `datetime(year, month, day)`."
    if is_a(value, str) and re.search("boolean|number|function", wanted):
        return "Leave out the quotes" + (", or convert it with `| int`." if in_template else ".")
    if "text" in wanted and is_a(value, date):
        return "Give it the date as text, such as `ds`."
    if wanted == "text" and is_a(value, list, tuple):
        return "Join the parts into one string."
    return "Put it in quotes, or convert it with `str(...)`." if wanted == "text" else f"Give it {wanted}."


def _wrong_type(analysis: Analysis, argument: Argument, found: Mismatch, in_template: bool) -> Hits:
    node = argument.node if in_template else analysis.scopes.definition(argument.node)
    place, value = argument.place if in_template else analysis.code.place(node), argument.value
    what = f"`{argument.name}`"
    if found.item is not None:
        what, value = f"Each {'value' if isinstance(value, dict) else 'item'} of {what}", value[found.item]
    message = f"{what} must be {found.wanted}, and here it is {found.given}."
    if isinstance(node, ast.Tuple) and len(node.elts) == 1 and found.item is None:
        yield place, f"{message} A comma after a value makes a tuple.", "Remove the comma."
    elif not (is_known(value) and is_a(value, str) and jinja.tags(value)):
        yield place, message, _type_fix(found, value, in_template)


def _refused_if_executed(turn: Turn) -> set[str]:
    """The rendered fields of a type that Airflow's own operator cannot use."""
    task = turn.task
    command, env, op_kwargs = (task.templates.get(name) for name in ("bash_command", "env", "op_kwargs"))
    is_bash, values = task.operator == "BashOperator", env.values() if isinstance(env, dict) else ()
    is_refused = {
        "bash_command": is_bash and isinstance(command, list | tuple),
        "env": is_bash and any(isinstance(one, int | float) for one in values),
        "op_kwargs": task.operator == "PythonOperator" and isinstance(op_kwargs, list | tuple),
    }
    return {name for name in is_refused if is_refused[name]}


@rule(
    "failure",
    "`'tuple' object has no attribute 'endswith'`, or another error from deep inside Airflow",
    is_general=True,
    is_predictable=True,
)
def wrong_type(analysis: Analysis, turn: Turn) -> Hits:
    """An argument does not have the type that Airflow declares for it."""
    failure, refused = (
        analysis.diagnosis(turn),
        _refused_if_executed(turn) if turn.is_only_rendered else set(),
    )
    if not turn.failure.type and not refused:
        return
    is_about_types = (
        turn.failure.type in ("TypeError", "AttributeError") or "dictionary update" in turn.failure.message
    )
    for call in failure.calls if not failure.is_direct else ():
        was_entered = any(frame.function == call.name for frame in turn.failure.frames)
        for argument in call.arguments:
            wanted = call.parameters.get(argument.name or "")
            if not wanted or not wanted.namespace.get("__name__", "").startswith("airflow."):
                continue
            is_named = wanted.name in refused or wanted.name in turn.failure.message
            is_involved = is_about_types or was_entered or is_named
            if is_involved and (found := signatures.mismatch(wanted, argument.value)):
                yield from _wrong_type(analysis, argument, found, failure.in_template)
                return


def _text_for_many(analysis: Analysis) -> Hits:
    """Airflow accepts text for `outlets`, `inlets` and `tags`, and does not read it as assets or as a list."""
    for word in analysis.code.keywords("inlets", "outlets", "tags"):
        call = analysis.code.parent(word)
        # A function of the user's may turn the names into assets.
        if isinstance(call, ast.Call) and analysis.called_function(call):
            continue
        value, place = Evaluator(analysis.scopes)(word.value), analysis.code.place(word)
        if word.arg == "tags" and call in analysis.scopes.dag_calls and type(value) is str and "," in value:
            tags = [one.strip() for one in value.split(",")]
            yield (
                place,
                f"`tags` is one string, so the DAG has one tag: {analysis.show(value)}.",
                f"Write `tags={tags}`.",
            )
        elif word.arg != "tags" and any(type(one) is str for one in parts(value) if not is_a(value, dict)):
            message = f"`{word.arg}` has a name as text. Airflow needs an `Asset` here, and ignores text."
            yield place, message, 'Wrap each name: `Asset("name")`.', "assets"


def _schedule_advice(text: str) -> tuple[str, str]:
    if text.lower() == "none":
        return (
            "In quotes, this is text, and Airflow reads it as a cron expression.",
            "Write `None`, with no quotes.",
        )
    if meant := closest(text, _PRESETS):
        return f"`{text}` is not one of Airflow's presets.", f"Write `{meant}`."
    order = "minute (0-59), hour (0-23), day of the month, month, and day of the week"
    if (count := len(text.split())) != 5:
        return (
            f"A cron expression has five fields, and this has {count}.",
            f"Write them in this order: {order}.",
        )
    return (
        "A field of this cron expression is out of its range, or cannot be read.",
        f"The fields are: {order}.",
    )


def _value_advice(turn: Turn, argument: Argument, text: str) -> tuple[str, str] | None:
    error, message = turn.failure.type, turn.failure.message
    if argument.name == "schedule" and re.match("AirflowTimetableInvalid|Croniter", error):
        return _schedule_advice(text)
    if f"key {text!r} has to be made of" in message:
        return (
            f"An id may have only letters, digits, `_`, `-` and `.`, and `{text}` has more.",
            f"Write `{re.sub(r'[^A-Za-z0-9_.-]+', '_', text)}`.",
        )
    if argument.name and (
        choices := re.search(rf"{argument.name} must be one of [\[{{(](.*?)[\]}})]", message)
    ):
        known = re.findall(r"'(\w+)'", choices[1])
        meant = closest(text, known, 0.6)
        return (
            f"`{text}` is not a value that `{argument.name}` can have.",
            f"Write `{meant}`." if meant else f"Use one of: {listing(known)}.",
        )
    return None


@rule("failure", "Airflow refuses a schedule, an id, a trigger rule or a param's type", is_general=True)
def invalid_setting(analysis: Analysis, turn: Turn) -> Hits:
    """The value is not one of those that the setting allows."""
    for argument in (one for call in analysis.diagnosis(turn).calls for one in call.arguments):
        if type(argument.value) is str and (advice := _value_advice(turn, argument, argument.value)):
            yield argument.place, *advice
            return
        if argument.name == "catchup" and "start_date is required" in turn.failure.message:
            yield (
                argument.place,
                "To catch up, Airflow must know the first date, and the DAG has none.",
                "Give the DAG a fixed `start_date`.",
            )
    for call in (
        analysis.code.all(ast.Call)
        if "not valid under any of the given schemas" in turn.failure.message
        else ()
    ):
        for word in call.keywords if analysis.scopes.from_airflow(call) == "Param" else ():
            items = getattr(word.value, "elts", [word.value]) if word.arg == "type" else []
            for written in (text_of(item) or ast.unparse(item) for item in items):
                if meant := {**_SCHEMA_TYPES, "None": "null"}.get(written):
                    yield (
                        analysis.code.place(word),
                        "A param's `type` is a name from JSON Schema, and not Python's.",
                        f'Write `"{meant}"` in place of `{written}`.'
                        if items[1:]
                        else f'Write `type="{meant}"`.',
                    )


def _unused_default_args(analysis: Analysis) -> Hits:
    """Airflow ignores a key of `default_args` that no operator takes: a misspelt one, or a setting of the DAG."""
    scopes, code = analysis.scopes, analysis.code
    entries = scopes.dag_entries("default_args")
    used = {name for task in analysis.run.tasks for name in (*task.settings, *task.templates)}
    if not analysis.run.tasks or all(name in used for name, _, _ in entries):
        return
    lineages = {name for task in analysis.run.tasks for name in task.lineage}
    made = {
        Evaluator(scopes)(node)
        for node in code.all(ast.Name)
        if node.id in lineages and scopes.qualified(node)
    }
    known = {name for cls in made for name in signatures.parameters_of(cls)}
    known |= {one.arg for name in lineages for one in inside(code.member(name, "__init__"), ast.arg)}
    known |= {
        *used,
        *signatures.airflow_parameters("BaseOperator"),
        *signatures.airflow_parameters("BaseSensorOperator"),
    }
    for name, key, _ in (entry for entry in entries if entry[0] not in known):
        if name in signatures.airflow_parameters("DAG") or name == "schedule_interval":
            fix = f"Give it to the DAG itself: `DAG(..., {name.removesuffix('_interval')}=...)`."
            yield (
                code.place(key),
                f"`{name}` is a setting of the DAG. `default_args` goes only to tasks, which ignore it.",
                fix,
            )
        elif meant := closest(name, known, 0.85):
            yield (
                code.place(key),
                f"No operator here takes `{name}`, so Airflow ignores it.",
                f"Write `{meant}`.",
            )


def _unknown_param_rules(analysis: Analysis) -> Hits:
    """`Param` takes any keyword, and ignores one that JSON Schema does not have."""
    for word in analysis.code.all(ast.keyword):
        if (
            word.arg in _SCHEMA_KEYWORDS
            and analysis.scopes.from_airflow(analysis.code.parent(word)) == "Param"
        ):
            yield (
                analysis.code.place(word),
                f"JSON Schema has no rule called `{word.arg}`, so nothing checks this.",
                f"Write `{_SCHEMA_KEYWORDS[word.arg]}`.",
                "param-rules",
            )


@rule("run", "A key of `default_args`, a param's rule, `outlets` or `tags` has no effect", severity="warning")
def setting_ignored(analysis: Analysis, turn: Turn) -> Hits:
    """Airflow accepts an unknown key or rule, and text in place of an asset or a list, and then ignores it."""
    return chain(_unused_default_args(analysis), _unknown_param_rules(analysis), _text_for_many(analysis))
