"""Sensors that cannot succeed, or that stop sooner than intended."""

import ast

from daglings.findings.analysis.python import inside, mentioned, returns_a_value
from daglings.findings.analysis.run import Analysis, is_sensor
from daglings.findings.evidence import Turn
from daglings.findings.rule import Hits, rule


@rule("task", "A sensor times out, though its condition holds")
def sensor_returns_nothing(analysis: Analysis, turn: Turn) -> Hits:
    """The sensor's function has no `return`, so every poke means "not yet"."""
    if not is_sensor(turn.task) or turn.task.state == "success" or turn.failure.site:
        return
    # A skip with no wait before it came from an exception in the first poke, which `soft_fail` may hide.
    if turn.task.state == "skipped" and not turn.task.waited:
        return
    function = analysis.function(turn)
    if not function or function.name == "execute" or returns_a_value(function):
        return
    if turn.is_only_rendered and any(inside(function, ast.Raise)):
        return
    if not isinstance(last := function.body[-1], ast.Raise):
        yield (
            analysis.code.place(last if isinstance(last, ast.Expr) else function),
            f'`{function.name}` returns nothing, and a sensor reads `None` as "not yet". It can never succeed.',
            "Return the condition: `True` when the wait is over.",
        )


@rule(
    "failure",
    "A sensor has `retries`, and fails at its first timeout",
    blames_inputs=True,
    severity="warning",
)
def sensor_timeout_not_retried(analysis: Analysis, turn: Turn) -> Hits:
    """A sensor's timeout is final. Retries are for errors in a poke, and each starts the timeout again."""
    settings, function = turn.task.settings, analysis.function(turn)
    if turn.failure.type != "AirflowSensorTimeout" or not settings.get("retries"):
        return
    # A timeout of an hour or more is meant to be the whole wait, and retries beside it are for errors in a poke.
    if settings["timeout"] < 3600 and (not function or returns_a_value(function)):
        yield (
            analysis.code.place(analysis.task_argument(turn, "retries")) or turn.task.place,
            f"`{turn.task.task_id}` reached its timeout of {settings['timeout']:g} s and failed at once. A timeout "
            f"is never retried, so `retries={settings['retries']}` does not make the wait longer.",
            "Set `timeout` to the whole time that you will wait.",
        )


@rule(
    "task",
    "A sensor stops waiting, everything is skipped, and the run succeeds",
    blames_inputs=True,
    severity="warning",
)
def soft_fail_skipped_everything(analysis: Analysis, turn: Turn) -> Hits:
    """`soft_fail` turns a timeout or an `AirflowFailException` into a skip, and a run with skipped tasks succeeds."""
    if (
        turn.task.settings.get("soft_fail")
        and analysis.run.state == "success"
        and turn.task.downstream
        and "AirflowSkipException" not in mentioned(analysis.function(turn))
        and all(task.state == "skipped" for task in analysis.run.tasks)
    ):
        yield (
            analysis.argument_place(turn.task, "soft_fail"),
            f"`{turn.task.task_id}` stopped waiting, and `soft_fail` made that a skip. The run succeeded, and did nothing.",
            "Remove `soft_fail` if somebody should be told. It hides a timeout, and an `AirflowFailException` too.",
        )


@rule("task", "A sensor in `reschedule` mode never sees its own count go up")
def state_lost_on_reschedule(analysis: Analysis, turn: Turn) -> Hits:
    """In `reschedule` mode each poke gets a new copy of the operator."""
    if turn.task.settings.get("mode") == "reschedule" and turn.failure.type == "AirflowSensorTimeout":
        for change in inside(analysis.function(turn), ast.AugAssign):
            if (name := ast.unparse(change.target)).startswith("self."):
                yield (
                    analysis.code.place(change),
                    f"In `reschedule` mode each poke starts from a new operator, so the change to `{name}` is lost.",
                    "Keep it outside the operator, in `context['task_state_store']` for example, or use `poke` mode.",
                )


@rule("task", "A sensor succeeds at once, though its condition does not hold")
def sensor_always_true(analysis: Analysis, turn: Turn) -> Hits:
    """Any text, tuple or method counts as true, even `"False"`."""
    function = analysis.function(turn) if is_sensor(turn.task) else None
    for node in analysis.code.returned(function) if function and function.name != "execute" else ():
        match node:
            case ast.Constant(value=str(text)) if text.lower() in ("false", "no", "0"):
                message = "This returns text, and a sensor reads any text as true."
                fix = "Return `False`, with no quotes."
            case ast.Tuple(elts=[_, *_]):
                message = "This returns a tuple, and a sensor reads that as true, whatever is in it."
                fix = "Return the condition alone, or `PokeReturnValue(is_done=..., xcom_value=...)`."
            # Other classes have a property called `exists`.
            case ast.Attribute(attr="exists" | "is_file" | "is_dir" as name) if "Path" in mentioned(
                *analysis.scopes.values_of(node)
            ):
                message = f"`{name}` is not called, and a sensor reads the method itself as true."
                fix = f"Write `{name}()`."
            case _:
                continue
        yield analysis.code.place(node), message, fix
