"""Names and imports that Python does not find."""

import ast
import builtins
import pkgutil
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from daglings.findings.analysis import imports
from daglings.findings.analysis.names import closest
from daglings.findings.analysis.python import Function, text_of
from daglings.findings.analysis.run import Analysis
from daglings.findings.analysis.unexecuted import names_read, runs_in_another_python, undefined_names
from daglings.findings.analysis.values import as_dict, members
from daglings.findings.evidence import Turn
from daglings.findings.rule import Hits, rule

_CONSTANTS = {"true": "True", "false": "False", "null": "None", "none": "None"}
# The script in which Airflow runs a function in another Python defines these for itself.
_IN_SUBPROCESS = {*vars(builtins), "os", "sys", "types", "pickle", "dill", "cloudpickle"}
_IN_SUBPROCESS |= {"virtualenv_string_args"}


def _name_advice(analysis: Analysis, turn: Turn, node: ast.Name) -> tuple[str, str] | None:
    code, scopes, name = analysis.code, analysis.scopes, node.id
    owner, up = analysis.code.class_around(node), code.parent(node)
    if name == "self" and owner:
        return "This method has no parameter called `self`.", "Make `self` its first parameter."
    is_stored, is_taken = code.attribute_uses(owner, name, ast.Store), code.takes(owner, name)
    if is_stored or is_taken or code.member(owner, name):
        first = f" Store it first, in `__init__`: `self.{name} = {name}`." * (is_taken and not is_stored)
        message = f"`{name}` belongs to the object, and a method reaches it through `self`."
        return message, f"Write `self.{name}`.{first}"
    if name in ("context", "kwargs") and turn.task.task_id:
        fix = "Name the parameter `context`." if owner else f"Add `**{name}` to the function's parameters."
        message = "Airflow passes the context only to a function that takes it"
        return f"{message}, and this one has no `{name}`.", fix
    if name in _CONSTANTS:
        return f"Python has no `{name}`.", f"Write `{_CONSTANTS[name]}`."
    if name in turn.params:
        return f"`{name}` is a param, and not a Python name.", f"Take `params`, and read `params[{name!r}]`."
    if later := scopes.bindings(name, node):
        line = getattr(later[0], "lineno", 0)
        return f"`{name}` gets its value on line {line}, which has not run yet.", "Move that above this line."
    if line_to_add := imports.import_line(name, up.attr if isinstance(up, ast.Attribute) else ""):
        return f"`{name}` is used, but this file never imports it.", f"Add `{line_to_add}` at the top."
    if meant := closest(name, turn.failure.names or scopes.visible(node), 0.8):
        return (
            f"Nothing is called `{name}` here, but there is `{meant}`.",
            "Use the same name in both places.",
        )
    if any(text_of(word.value) == name for word in code.keywords("task_id")):
        return (
            f"`{name}` is a task's id, and no Python variable holds that task.",
            f"Assign the task: `{name} = ...`.",
        )
    for binding in scopes.anywhere(name):
        if isinstance(outer := scopes.around(binding), Function):
            fix = f"Return it from `{outer.name}`, and pass it in as an argument."
            return f"`{name}` exists only inside `{outer.name}`.", fix
        if code.file(binding) != code.file(node) and isinstance(binding, Function | ast.ClassDef):
            module = Path(code.file(binding)).stem
            return f"`{name}` is in another file.", f"Add `from {module} import {name}` at the top."
    is_key = isinstance(up, ast.Subscript) and name in (
        as_dict(analysis.diagnosis(turn).value(up.value)) or ()
    )
    if is_key or (isinstance(up, ast.keyword) and (up.arg or "").endswith(("_id", "_ids", "_rule", "mode"))):
        return f"`{name}` has no quotes, so Python reads it as a name.", f'Write `"{name}"`.'
    return None


@rule("failure", "`NameError: name ... is not defined`", is_general=True, is_predictable=True)
def undefined_python_name(analysis: Analysis, turn: Turn) -> Hits:
    """The name is misspelt, is not imported, lacks `self.`, or belongs to another function."""
    failure = analysis.diagnosis(turn)
    for node in undefined_names(analysis, turn):
        general = f"Nothing in this file defines or imports `{node.id}`.", "Import it, or correct its name."
        yield analysis.code.place(node), *(_name_advice(analysis, turn, node) or general)
    if turn.failure.type == "NameError" and not failure.in_template:
        for node in failure.suspects(ast.Name):
            if f"'{node.id}'" in turn.failure.message and (advice := _name_advice(analysis, turn, node)):
                yield failure.place(node), *advice


def _module_advice(analysis: Analysis, missing: str, names: list[str]) -> str | None:
    homes = (f"Write `from {home} import {name}`." for name in names if (home := imports.home_of(name)))
    if missing.startswith("airflow") and (fix := next(homes, None)):
        return fix
    own = [name.removeprefix("plugins/") for name in analysis.evidence.file_names() if name.endswith(".py")]
    modules = [name.removesuffix(".py").replace("/", ".") for name in own]
    parent, _, last = missing.rpartition(".")
    if missing in ("dags", "plugins"):
        return f"Leave out `{missing}.`: Airflow imports from inside the {missing} folder."
    if last == "py":
        return "Leave out `.py`."
    siblings = pkgutil.iter_modules(getattr(sys.modules.get(parent), "__path__", []))
    known = [f"{parent}.{one.name}" for one in siblings] if parent else [*modules, "airflow"]
    # Another provider's name is no slip for one that is not installed.
    near = (
        None
        if parent == "airflow.providers"
        else closest(last, [one.rpartition(".")[2] for one in known], 0.8)
    )
    meant = next((one for one in known if one.rpartition(".")[2] == (near or last) and one != missing), None)
    return meant and f"Write `{meant}`."


@rule("failure", "`cannot import name ...`, or `No module named ...`", is_general=True)
def wrong_import(analysis: Analysis, turn: Turn) -> Hits:
    """The name or the module is misspelt, or the name is in another module."""
    error, failure = turn.failure.error, analysis.diagnosis(turn)
    statement = analysis.code.statement(failure.place())
    if (
        not isinstance(error, ImportError)
        or not error.name
        or not isinstance(statement, ast.Import | ast.ImportFrom)
    ):
        return
    if found := re.match(r"cannot import name '(\w+)'", turn.failure.message):
        name, module = found[1], sys.modules.get(error.name)
        place = analysis.code.place(next((one for one in statement.names if one.name == name), statement))
        if home := imports.home_of(name):
            yield place, f"`{name}` is not in `{error.name}`.", f"Write `from {home} import {name}`."
        elif module and (meant := closest(name, members(module))):
            yield place, f"`{error.name}` has no `{name}`, but it has `{meant}`.", f"Write `{meant}`."
    elif fix := _module_advice(analysis, error.name, [one.name for one in statement.names]):
        yield (
            failure.place(),
            f"There is no module called `{error.name}`.",
            fix,
            "plugins" if error.name == "plugins" else None,
        )


def _globals_read(analysis: Analysis, function: Function) -> Iterator[ast.Name]:
    """The names that a function's body takes from the file around it."""
    for node in names_read(analysis.code, function):
        bindings = analysis.scopes.bindings(node.id, node)
        if bindings and function not in (*bindings, *analysis.code.ancestors(bindings[0])):
            yield node


@rule(
    "failure",
    "`name ... is not defined`, in a task with its own Python or virtual environment",
    is_predictable=True,
)
def name_not_in_subprocess(analysis: Analysis, turn: Turn) -> Hits:
    """Only the function's own source goes to the other Python, without the file's imports and globals."""
    found = re.search(r"name '(\w+)' is not defined", turn.failure.message)
    is_predicted = turn.is_only_rendered and runs_in_another_python(turn)
    if not (found or is_predicted) or turn.failure.site or not (function := analysis.function(turn)):
        return
    for node in _globals_read(analysis, function):
        if node.id == found[1] if found else node.id not in _IN_SUBPROCESS:
            yield (
                analysis.code.place(node),
                f"`{function.name}` runs in another Python, which gets only its source. `{node.id}` is "
                "defined outside it.",
                "Import it inside the function."
                if isinstance(analysis.scopes.bindings(node.id, node)[0], ast.alias)
                else "Pass it in as an argument, or define it inside the function.",
            )
            return
