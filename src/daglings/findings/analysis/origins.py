"""Says where a value in a failed expression came from."""

import ast
from typing import Any, NamedTuple

from daglings.findings.analysis import jinja
from daglings.findings.analysis.data_flow import parts
from daglings.findings.analysis.operations import Operand
from daglings.findings.analysis.python import last_name, returns_a_value
from daglings.findings.analysis.run import Analysis
from daglings.findings.analysis.values import is_a, is_known
from daglings.findings.evidence import Turn
from daglings.record import Place

_IN_PLACE = {"sort", "append", "extend", "update", "reverse", "insert"}
_MAY_GIVE_NONE = dict.fromkeys(("get", "getenv"), "Check the name, or give a default as the second argument.")
_MAY_GIVE_NONE |= dict.fromkeys(
    ("match", "search", "fullmatch", "find", "select_one", "fetchone", "get_first"),
    "Check what it looks for, and test the result for `None` before you use it.",
)


class Origin(NamedTuple):
    words: str = ""
    fix: str = ""
    topic: str | None = None
    place: Place | None = None
    """Set if the mistake is where the value was made, and not where it was used."""


def input_origin(analysis: Analysis, turn: Turn, value: Any, in_template: bool) -> Origin | None:
    """The template, XCom, variable, conf or param that has this value."""
    is_text = type(value) is str

    def holds(whole: Any) -> bool:
        return any(part is value or (is_text and part == value) for part in parts(whole))

    # Any `None` or small number is the same as any other.
    if not is_text and type(value) not in (list, dict):
        return None
    for one in (one for one in turn.renderings if is_text and one.result == value != one.template):
        return Origin(f"It was rendered from {analysis.show(one.template)}, and a template gives text.")
    for pull in (pull for pull in turn.pulls if isinstance(pull.task_ids, str) and holds(pull.result)):
        if (source := analysis.turn_of.get(pull.task_ids)) and source.shell:
            fix = f"Or give `{pull.task_ids}` an `output_processor`, such as `int` or `json.loads`."
            return Origin(f"It is the last line that `{pull.task_ids}` printed.", fix, "xcom")
        return Origin(f"It comes from an XCom of `{pull.task_ids}`.", "", "xcom")
    for lookup in (one for one in turn.lookups if one.what == "variable" and holds(one.value)):
        way = "use `var.json`" if in_template else "pass `deserialize_json=True`"
        fix = "" if lookup.as_json else f"Or {way}, which reads the variable as JSON."
        return Origin(f"It comes from the variable `{lookup.name}`.", fix, "variables")
    for holder, entries in (("the run's conf", analysis.run.conf), ("the params", turn.params)):
        for name in (name for name in entries if holds(entries[name])):
            fix = "Airflow does not convert a value that is given in quotes."
            return Origin(f"It comes from `{name}` in {holder}.", fix if is_text else "", "params")
    return None


def _none_origin(analysis: Analysis, call: ast.Call) -> Origin | None:
    name, function = last_name(call), analysis.called_function(call)
    if function and not function.decorator_list and not returns_a_value(function):
        fix = "Return the value. Printing it does not return it."
        return Origin(f"`{name}` returns nothing.", fix, "xcom", analysis.code.place(function))
    if name in _MAY_GIVE_NONE:
        words, fix = f"{analysis.show(ast.unparse(call))} found nothing.", _MAY_GIVE_NONE[name]
    elif name in _IN_PLACE and not function:
        words = f"`{name}` changes its object in place, and returns `None`."
        fix = "Call it on a line of its own, and then use the object."
    else:
        return None
    return Origin(words, fix, None, analysis.code.place(call))


def origin_of(analysis: Analysis, turn: Turn, operand: Operand) -> Origin:
    (node, value), code, failure = operand, analysis.code, analysis.diagnosis(turn)
    if failure.in_template:
        macros = analysis.scopes.dag_entries("user_defined_macros")
        node = next((given for name, _, given in macros if name == operand.written), node)
    made = analysis.assigned(node)
    bindings = analysis.scopes.bindings(node.id, node) if isinstance(node, ast.Name) else []
    stores = [one for one in bindings if isinstance(one, ast.Name)]
    if isinstance(made, ast.Tuple) and len(made.elts) == 1 and made is not node:
        return Origin(
            "The comma after its value makes it a tuple.", "Remove the comma.", None, code.place(made)
        )
    if stores and analysis.scopes.qualified(node):
        words = f"This line gives the name a new value, in place of the imported `{operand.written}`."
        return Origin(words, "Choose another name here.", None, code.place(stores[0]))
    if is_a(value, type(None)) and isinstance(made, ast.Call) and (found := _none_origin(analysis, made)):
        return found
    match bindings and not bindings[1:] and code.parent(bindings[0]):
        case ast.For(iter=source) | ast.comprehension(iter=source):
            whole, written = failure.value(source), analysis.show(ast.unparse(source))
            if is_a(whole, dict):
                fix = "Loop over its `.values()`, its `.items()`, or the list that is under one of its keys."
                return Origin(
                    f"A loop over the dict {written} gives only its keys.", fix, None, code.place(source)
                )
            return Origin(f"It is one {'letter' if is_a(whole, str) else 'item'} of {written}.")
    is_own = isinstance(made, ast.Constant) or last_name(node) in jinja.DATE_TEXTS
    if not is_own and is_known(value) and (found := input_origin(analysis, turn, value, failure.in_template)):
        return found
    if made is operand.node or not isinstance(made, ast.expr):
        return Origin()
    return Origin(f"Line {made.lineno} sets it to {analysis.show(ast.unparse(made))}.")
