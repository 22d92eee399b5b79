"""Values of the wrong type for what an expression does with them, in Python or in a template."""

import ast
import inspect
import re
from datetime import date, datetime, timedelta
from pathlib import Path, PurePath
from types import ModuleType
from typing import Any

from daglings.findings.analysis import jinja
from daglings.findings.analysis.operations import Operand, Operation
from daglings.findings.analysis.origins import origin_of
from daglings.findings.analysis.python import last_name
from daglings.findings.analysis.run import Analysis, listing
from daglings.findings.analysis.unexecuted import context_uses
from daglings.findings.analysis.values import (
    Unknown,
    as_dict,
    attribute,
    class_noun,
    class_of,
    is_a,
    is_known,
    members,
    noun,
)
from daglings.findings.evidence import Turn
from daglings.findings.rule import Hits, rule

_EFFECTS = {
    "index": "so square brackets cannot reach {key} in it",
    "attribute": "so it has no {key}",
    "call": "so it cannot be called",
    "loop": "and this needs a list, or another collection",
    "with": "so it cannot follow `with`",
    "truth": "which is not one true or false",
    "number": "and this needs a number",
    "text": "and this needs text",
    "dict": "and this needs a dict",
}
_PENDULUM = ("add", "subtract", "format", "start_of", "end_of", "in_timezone")
_DATE_FIX = "Work on `logical_date`, or convert the text with `datetime.fromisoformat(...)`."
_ROWS = "Get its rows first, with `.fetchall()` or `.fetchone()`."
_AT_RUN_TIME = "A param has a value only in a run. Pass it to a task as an argument, or read `params` there."
# By the class of the value, whatever was done with it.
_CLASS_FIXES = {
    "Response": "Read its body first: `{0}.json()` gives the data, and `{0}.text` gives the text.",
    "DuckDBPyConnection": _ROWS,
    "Cursor": _ROWS,
    "Param": _AT_RUN_TIME,
    "DagParam": _AT_RUN_TIME,
    "bytes": "Turn it into text first, with `.decode()`.",
    "generator": "Turn it into a list first, with `list(...)`.",
}


def _text_fix(operation: Operation, in_template: bool) -> tuple[str, str | None]:
    """The fix for text that is used as a date, as data, as a path or as a number, and its topic."""
    use, (node, value), key, other, _ = operation
    text, name = value.strip() if is_known(value) else "", key if use == "attribute" else ""
    beside = other.value if other else None
    is_day = re.fullmatch(r"\d{4}-\d\d-\d\d([ T].*)?", text) or last_name(node).startswith(("ds", "ts_"))
    if is_a(beside, timedelta, date) or (is_day and (other or hasattr(datetime, name) or name in _PENDULUM)):
        if in_template:
            return (
                "Work on `logical_date`, and format it last with `| ds`. Or use `macros.ds_add(ds, days)`.",
                "dates",
            )
        return _DATE_FIX, "dates"
    if last_name(node) == "extra":
        return "Use `extra_dejson`, which is the same JSON as a dict.", "connections"
    if text.startswith(("{", "[")) or (not text and use in ("index", "dict")):
        return f"If it is JSON, read it first with `{'macros.' * in_template}json.loads(...)`.", None
    if hasattr(Path, name) or (is_a(beside, str) and isinstance(operation.sign, ast.Div)):
        return "Make a `Path` of it first.", None
    if use in ("number", "sum") or is_a(beside, int, float):
        return (
            f"Convert it first, with `{'| int` or `| float' if in_template else 'int(...)` or `float(...)'}`.",
            None,
        )
    return "", None


def _is_joining(operation: Operation) -> bool:
    """Whether a `+` was meant to make longer text, and not to calculate."""
    (node, value), other = operation.operand, operation.other
    is_written = isinstance(node, ast.Constant | ast.JoinedStr | ast.BinOp)
    is_words = is_known(value) and is_a(value, str) and not re.fullmatch(r"[-\d.\s]+", value)
    is_moved = other and is_a(other.value, timedelta)
    return (
        isinstance(operation.sign, ast.Add)
        and is_a(value, str)
        and bool(is_written or is_words)
        and not is_moved
    )


def _collection_fix(operation: Operation) -> str:
    use, (_, value), key, other, _ = operation
    items = value if is_known(value) and is_a(value, list, tuple) else ()
    if use == "index" and type(key) is int:
        return (
            "Positions start at 0. If it may be shorter than you expect, test its length first."
            if items is value
            else ""
        )
    if use == "index" and is_a(value, tuple):
        return "Take the value by its position, such as `[0]`. A database's row has no keys."
    is_for_items = use in ("index", "number") or other or (items and is_known(attribute(items[0], str(key))))
    return "Take one item of it by its position, or loop over it." if is_for_items else ""


def _fix(operation: Operation, in_template: bool) -> str:
    use, operand, key, other, _ = operation
    value, written, name = operand.value, operand.written, last_name(operand.node)
    kind = (class_of(value) or object).__name__
    if _is_joining(operation):
        return f"Join text with {'`~`' if in_template else 'an f-string'}, which takes any value."
    if inspect.isroutine(value) or kind in ("method", "function") or is_a(value, type):
        is_key = in_template and is_a(getattr(value, "__self__", None), dict)
        return f"Call it: `{written}(...)`." + f" For the dict's key, write `[{name!r}]`." * is_key
    if use == "truth":
        if kind == "DataFrame":
            return f"To test for rows, use `{written}.empty`. To test for no value, use `is None`."
        return "Use `.any()` or `.all()`. Join conditions on columns with `&` or `|`, each in parentheses."
    if use == "index" and type(key) is str and (key in members(value) or kind == "Connection"):
        return f"It is an object, and not a dict. Write `.{key}`."
    if use == "call" and is_a(value, ModuleType):
        return f"For the class in it, write `{written}.{name}(...)`." if name in members(value) else ""
    if use == "call" and "Logger" in kind:
        return f"Call one of its methods, such as `{written}.info(...)`."
    if use == "call":
        return "Leave out the parentheses." + " Read a key with square brackets." * is_a(value, dict)
    if fix := _CLASS_FIXES.get(kind):
        return fix.format(written)
    if use == "attribute" and key in (as_dict(value) or ()):
        return f"Only in a template does a dot read a key. Write `{written}[{key!r}]`."
    if use in ("attribute", "index") and in_template and is_a(value, dict):
        return "If the key may be absent, test it with `is defined`. A missing key is not `none`."
    if use == "attribute" and type(value) is datetime and key in _PENDULUM:
        return f"That method is pendulum's. Write `pendulum.instance({written})`."
    if use == "loop" and is_a(value, int, dict):
        return (
            f"Write `range({written})`."
            if is_a(value, int)
            else f"For keys with values, write `{written}.items()`."
        )
    if other and is_a(value, type(None)) and in_template:
        return "Test for `none` first, before any comparison or sum."
    if other and any(is_a(one.value, date) for one in (operand, other)) and _has_a_number(operation):
        return f"Give the number a unit: `{'macros.' * in_template}timedelta(days=...)`."
    if use == "text" and is_a(value, date):
        return "It is already a date. Use it as it is, or give this a text such as `ds`."
    if use == "text" and not is_a(value, type(None)):
        return (
            "If it is already what you need, use it as it is. Or make text of it, with `str` or `json.dumps`."
        )
    if other and is_a(value, PurePath):
        return "Join the parts of a path with `/`."
    owners = [class_noun(cls) for cls in (dict, list, str) if use == "attribute" and hasattr(cls, key)]
    if use == "attribute" and is_a(value, dict) and not owners:
        return f"It is already the data. Leave out `.{key}`, and read a key with square brackets."
    fix = _collection_fix(operation) if is_a(value, list, tuple) else ""
    return fix or (f"`{key}` is for {' or '.join(owners)}." if owners and not is_a(value, type(None)) else "")


def _has_a_number(operation: Operation) -> bool:
    return any(one and is_a(one.value, int, float) for one in (operation.operand, operation.other))


def _described(analysis: Analysis, turn: Turn, written: str, value: Any) -> str:
    # A variable's or a connection's value is never shown.
    is_shown = type(value) is str and value and not turn.lookups and not written.endswith(("'", '"'))
    return f"{analysis.show(written)} is {noun(value)}" + f" ({analysis.show(value)})" * bool(is_shown)


def _explained(analysis: Analysis, turn: Turn, operation: Operation, fix: str, topic: str | None) -> Hits:
    failure, (use, operand, key, other, _) = analysis.diagnosis(turn), operation
    origin = origin_of(analysis, turn, operand)
    subject, shown = _described(analysis, turn, operand.written, operand.value), analysis.show(key)
    if use == "sum":
        message = f"An item of {subject}, and `sum` adds only numbers."
    elif other:
        message = f"{subject}, and it is used with {noun(other.value)}, {analysis.show(other.written)}."
    elif turn.failure.type == "IndexError" and is_known(operand.value):
        message = f"{subject} of length {len(operand.value)}, so it has no item at position {shown}."
    elif use in ("attribute", "index") and failure.in_template and (entries := as_dict(operand.value)):
        keys = listing(map(str, entries))
        message = f"{analysis.show(operand.written)} has no key {shown}. Its keys are: {keys}."
    elif use == "loop" and "unpack" in turn.failure.message and is_a(operand.value, dict, list, tuple, str):
        message = f"{subject}, and what it gives does not match the number of names here."
    else:
        message = f"{subject}, {_EFFECTS[use].format(key=shown if is_known(key) else 'an item')}."
    fix = origin.fix if origin.place else f"{fix} {origin.fix}".strip() if fix else ""
    # With neither of these, the message would only repeat the error.
    if fix or origin.words:
        place = origin.place or failure.place(operand.node)
        topic = topic or origin.topic or failure.topic or ("expressions" if failure.in_template else None)
        yield place, f"{message} {origin.words}".strip(), fix, topic


def _is_about_text(operation: Operation) -> bool:
    return is_a(operation.operand.value, str) and operation.use != "call" and not _is_joining(operation)


def _used_as_a_date(analysis: Analysis, use: ast.expr) -> Operation | None:
    """What is done with a text such as `ds`, if only a date allows it."""
    operand = Operand(use, Unknown(str))
    match analysis.code.parent(use):
        case ast.Attribute(attr=name) if not hasattr(str, name):
            return Operation("attribute", operand, name)
        case ast.BinOp(op=ast.Add() | ast.Sub() as sign, right=right) if last_name(right) == "timedelta":
            return Operation("pair", operand, None, Operand(right, Unknown(timedelta)), sign)
    return None


@rule(
    "failure",
    "`'str' object has no attribute ...`, or `can only concatenate str`",
    is_general=True,
    is_predictable=True,
)
def text_not_object(analysis: Analysis, turn: Turn) -> Hits:
    """`ds`, a variable, a connection's `extra` and a Bash task's XCom are text, and not a date, a dict or a number."""
    failure = analysis.diagnosis(turn)
    for use in context_uses(analysis, turn, *jinja.DATE_TEXTS):
        if predicted := _used_as_a_date(analysis, use):
            yield from _explained(analysis, turn, predicted, _DATE_FIX, "dates")
    if (operation := failure.operation) and _is_about_text(operation):
        yield from _explained(analysis, turn, operation, *_text_fix(operation, failure.in_template))


@rule(
    "failure",
    "`... object is not subscriptable`, `not callable` or `not iterable`; `unsupported operand`; `'NoneType' object`",
    is_general=True,
)
def unsupported_operation(analysis: Analysis, turn: Turn) -> Hits:
    """A value is not of the type that the code expects: a response in place of its data, or a method not called."""
    failure = analysis.diagnosis(turn)
    if (operation := failure.operation) and not _is_about_text(operation):
        yield from _explained(analysis, turn, operation, _fix(operation, failure.in_template), None)
