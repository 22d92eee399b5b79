"""Operators that defer, and their triggers."""

import ast

from daglings.findings.analysis.python import Function, inside, last_name, parameters, text_of, texts_in
from daglings.findings.analysis.run import Analysis, class_name
from daglings.findings.evidence import Turn
from daglings.findings.rule import Hits, rule


@rule("task", "After a deferral, an attribute is missing or has its first value again")
def state_lost_on_deferral(analysis: Analysis, turn: Turn) -> Hits:
    """A task that resumes is a new copy of the operator."""
    code, owner = analysis.code, class_name(turn.task)
    may_defer = "deferred" in turn.task.history or (
        turn.is_only_rendered and turn.task.settings.get("deferrable") is not False
    )
    for given in analysis.deferrals(turn.task) if may_defer else ():
        resumed, first = (
            code.member(owner, text_of(given.get("method_name")) or ""),
            code.member(owner, "execute"),
        )
        for name in (
            sorted({node.attr for node in inside(resumed, ast.Attribute)}) if resumed is not first else ()
        ):
            stores = {
                code.function_around(node): node for node in code.attribute_uses(owner, name, ast.Store)
            }
            is_read = any(
                code.function_around(node) is resumed for node in code.attribute_uses(owner, name, ast.Load)
            )
            if is_read and isinstance(first, Function) and first in stores and resumed not in stores:
                yield (
                    code.place(stores[first]),
                    f"The task resumes in a new copy of the operator, so this value of `self.{name}` is lost.",
                    f'Pass it on with `self.defer(..., kwargs={{"{name}": ...}})`, and take it as an argument.',
                )


def _trigger_mistake(analysis: Analysis, error: str, name: str) -> tuple[ast.AST, str, str] | None:
    code = analysis.code
    run, serialize, constructor = (code.member(name, one) for one in ("run", "serialize", "__init__"))
    if "from a DAG file" in error:
        message = f"A triggerer imports `{name}` by its path, and cannot import a DAG file."
        return code.classes[name], message, "Move the class to a module in `plugins/`."
    if isinstance(run, ast.FunctionDef):
        message = "A triggerer runs `run` on an event loop, and this one is not async."
        return run, message, "Write `async def run(self):`, and `yield` the event."
    if run and not inside(run, ast.Yield):
        message = "A trigger's `run` must yield its event, and this one has no `yield`."
        return next(iter(inside(run, ast.Return)), run), message, "Write `yield TriggerEvent(...)`."
    if run and "must yield a TriggerEvent" in error:
        message = "This yields a plain value, and Airflow needs an event."
        return inside(run, ast.Yield)[0], message, "Wrap it: `yield TriggerEvent(...)`."
    if serialize and "__init__()" in error and isinstance(constructor, Function):
        wanted = ", ".join(one.arg for one in parameters(constructor)[1:])
        message = f"A triggerer builds `{name}` again from what `serialize` returns, and that does not fit `__init__`."
        return serialize, message, f"Return a dict with just these keys: {wanted}."
    if serialize and ("ImportError" in error or "ModuleNotFoundError" in error):
        module = code.file(serialize).removeprefix("plugins/").removesuffix(".py").replace("/", ".")
        if f"{module}.{name}" not in texts_in(serialize):
            message = (
                f"A triggerer imports `{name}` by the path that `serialize` returns, and finds nothing there."
            )
            return serialize, message, f"Write `{module}.{name}`."
    return None


@rule("failure", "`Trigger failure`")
def trigger_cannot_run(analysis: Analysis, turn: Turn) -> Hits:
    """A trigger must be importable, be rebuilt from `serialize`, and yield a `TriggerEvent` from an async `run`."""
    for given in analysis.deferrals(turn.task) if turn.failure.type == "TaskDeferralError" else ():
        made = analysis.scopes.definition(given["trigger"]) if "trigger" in given else None
        name = analysis.scopes.qualified(made).rpartition(".")[2] or last_name(made)
        if name in analysis.code.classes and (
            found := _trigger_mistake(analysis, turn.failure.message, name)
        ):
            yield analysis.code.place(found[0]), found[1], found[2]
