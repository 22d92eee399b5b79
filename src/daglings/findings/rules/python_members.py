"""Attributes and keys that Python does not find."""

import ast
import os
from datetime import datetime
from pathlib import Path
from types import ModuleType
from typing import Any

from daglings.findings.analysis import jinja
from daglings.findings.analysis.failure import Diagnosis
from daglings.findings.analysis.names import CONNECTION_FIELDS, OWNERS, closest, replacement
from daglings.findings.analysis.python import inside
from daglings.findings.analysis.run import Analysis, listing
from daglings.findings.analysis.values import (
    as_dict,
    attribute,
    is_a,
    is_from_airflow,
    is_known,
    loaded,
    members,
    noun,
)
from daglings.findings.evidence import Turn
from daglings.findings.rule import Hits, rule

# What a task was given in Airflow 2, by the class of what it is given now.
_MODELS = {
    "DagRun": "airflow.models.dagrun.DagRun",
    "RuntimeTaskInstance": "airflow.models.taskinstance.TaskInstance",
}


def _own_attribute_advice(
    analysis: Analysis, owner: Any, name: str, meant: str | None
) -> tuple[str, str] | None:
    """For an object of one of the user's classes."""
    code, own_class = analysis.code, type(owner).__name__
    stores = code.attribute_uses(own_class, name, ast.Store)
    if first := next(
        (one for one in stores if isinstance(code.parent(one), ast.Assign | ast.AnnAssign)), None
    ):
        return (
            f"`self.{name}` is set on line {first.lineno}, which has not run yet.",
            "Set it first, in `__init__`.",
        )
    constructors = [code.member(one.name, "__init__") for one in code.lineage(own_class)]
    if any(one.arg == name for constructor in constructors for one in inside(constructor, ast.arg)):
        return (
            f"`__init__` takes `{name}`, but never stores it under that name.",
            f"Add `self.{name} = {name}` to it.",
        )
    if any(one.id == name for constructor in constructors for one in inside(constructor, ast.Name)):
        return (
            f"In `__init__`, `{name}` is only a local name, with no `self.`",
            f"Assign to `self.{name}` there.",
        )
    if name == "context":
        fix = "Write `context`, and pass it to any method that needs it."
        return "The context is an argument of `execute`, and is not kept on the operator.", fix
    if name in jinja.AIRFLOW_NAMES:
        return f"`{name}` is in the context, and not on the operator.", f"Write `context[{name!r}]`."
    if name.startswith("xcom_"):
        return f"`{name}` belongs to the task instance.", f"Write `context['ti'].{name}`."
    stored = {
        node.attr
        for one in constructors
        for node in inside(one, ast.Attribute)
        if type(node.ctx) is ast.Store
    }
    if meant:
        return None
    return (
        f"Nothing in `{own_class}` sets `self.{name}`. Its `__init__` stores: {listing(stored)}.",
        f"Use one of those, or set `self.{name}` in `__init__`.",
    )


def _attribute_advice(analysis: Analysis, node: ast.Attribute, owner: Any) -> tuple[str, str] | None:
    name, written, offered = node.attr, ast.unparse(node.value), members(owner)
    is_called = getattr(analysis.code.parent(node), "func", None) is node
    meant = closest(name, (one for one in offered if is_called or not callable(attribute(owner, one))))
    if type(owner).__name__ in analysis.code.classes and (
        advice := _own_attribute_advice(analysis, owner, name, meant)
    ):
        return advice
    if new := replacement(name, offered):
        return f"Airflow 3 removed `{name}`.", f"Write `{written}.{new}`."
    if name in jinja.REMOVED_NAMES and "run_id" in offered:
        return f"Airflow 3 removed `{name}`.", "Work from the context's `logical_date`."
    model = _MODELS.get(type(owner).__name__)
    if model and name in jinja.AIRFLOW_NAMES:
        return (
            f"`{name}` is a name in the context, and not an attribute of `{written}`.",
            f"Take `{name}` as an argument.",
        )
    if model and name in members(loaded(model)):
        return (
            f"`{name}` belongs to Airflow's database model. In Airflow 3, a task's `{written}` is a smaller object.",
            "Ask through `ti`, as with `ti.get_task_states(...)` or `ti.get_previous_dagrun()`, or use the REST API.",
        )
    if is_a(owner, ModuleType) and is_known(loaded(f"{owner.__name__}.{owner.__name__}.{name}")):
        fix = f"Write `{written}.{owner.__name__}.{name}`."
        return f"`{written}` is the module here, and not the class of the same name.", fix
    if (
        is_a(owner, type)
        and owner.__name__ == owner.__module__
        and is_known(loaded(f"{owner.__module__}.{name}"))
    ):
        fix = f"Write `from {owner.__module__} import {name}`, and use `{name}` alone."
        return f"`{written}` is the class here, and not the module of the same name.", fix
    if name in CONNECTION_FIELDS and is_from_airflow(owner, "Connection"):
        return f"A connection has no `{name}`.", f"Write `{CONNECTION_FIELDS[name]}`."
    if name in OWNERS and OWNERS[name][0] in (as_dict(owner) or ()):
        fix = f"Write `{written}[{OWNERS[name][0]!r}].{name}`."
        return f"`{written}` is the context, and `{name}` belongs to the `{OWNERS[name][0]}` in it.", fix
    # A key, or an attribute of another common type, is no slip. The value is of the wrong type.
    if name in (as_dict(owner) or ()) or any(hasattr(cls, name) for cls in (str, dict, list, datetime, Path)):
        return None
    return (f"`{written}` has no `{name}`, but it has `{meant}`.", f"Write `{meant}`.") if meant else None


@rule("failure", "`AttributeError: ... has no attribute ...`, in Python", is_general=True)
def attribute_not_found(analysis: Analysis, turn: Turn) -> Hits:
    """The attribute is misspelt, was never stored on `self`, or was removed in Airflow 3."""
    error, failure = turn.failure.error, analysis.diagnosis(turn)
    if not isinstance(error, AttributeError) or failure.in_template or error.obj is None:
        return
    for node in inside(failure.node or failure.statement, ast.Attribute):
        is_owner = not is_known(owner := failure.value(node.value)) or owner is error.obj
        if node.attr == error.name and is_owner and (advice := _attribute_advice(analysis, node, error.obj)):
            yield failure.place(node), *advice, failure.topic
            return


def _key_advice(
    analysis: Analysis, failure: Diagnosis, node: ast.Subscript, key: Any
) -> tuple[str, str] | None:
    written, holder = ast.unparse(node.value), failure.value(node.value)
    entries, what = as_dict(holder), "key"
    if type(holder).__name__ == "DataFrame" and type(holder).__module__.startswith("pandas"):
        entries, what = dict.fromkeys(holder.columns), "column"
    if entries is None or type(key) not in (str, int):
        return None
    texts = [name for name in entries if isinstance(name, str)]
    if type(key) is int and str(key) in texts:
        message = f"The keys of `{written}` are text, and this one is {noun(key)}. JSON and XCom turn keys into text."
        return message, "Look it up with `str(...)`."
    for outer in (name for name in texts if key in (as_dict(entries[name]) or ())):
        fix = f"Write `{written}[{outer!r}][{key!r}]`."
        return f"{analysis.show(key)} is not at the top of `{written}`, but inside `{outer}`.", fix
    if holder is os.environ and key in analysis.evidence.inputs.variables:
        return (
            f"`{key}` is an Airflow variable, and not in the environment.",
            f"Write `Variable.get({key!r})`.",
        )
    lacks, is_written = (
        f"`{written}` has no {what} {analysis.show(key)}",
        isinstance(node.slice, ast.Constant),
    )
    if is_written and (meant := closest(str(key), texts, 0.85 if holder is os.environ else 0.75)):
        return f"{lacks}, but it has `{meant}`.", f"Write `{meant}`."
    if holder is os.environ:
        return None
    fix = f"If the {what} may be absent, use `.get(...)`, or test for it with `in`."
    return f"{lacks}. Its {what}s are: {listing(map(str, entries))}.", "Use one of those. " * is_written + fix


@rule("failure", "`KeyError`, on a dict or a DataFrame", is_general=True)
def key_not_found(analysis: Analysis, turn: Turn) -> Hits:
    """The key is misspelt, is absent, is one level further down, or is a number where the keys are text."""
    error, failure = turn.failure.error, analysis.diagnosis(turn)
    if not isinstance(error, KeyError) or not error.args or failure.in_template:
        return
    for node in [*failure.suspects(ast.Subscript), *(one.target for one in failure.suspects(ast.AugAssign))]:
        if isinstance(node, ast.Subscript) and (
            advice := _key_advice(analysis, failure, node, error.args[0])
        ):
            yield failure.place(node), *advice, failure.topic
