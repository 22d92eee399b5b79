"""Functions and methods that Airflow is to call, and cannot."""

import ast
import re
from collections.abc import Iterator
from itertools import takewhile

from daglings.findings.analysis import signatures
from daglings.findings.analysis.names import closest
from daglings.findings.analysis.python import (
    Function,
    accepts,
    inside,
    last_name,
    returns_a_value,
    text_of,
    texts_in,
)
from daglings.findings.analysis.run import Analysis, class_name, is_sensor
from daglings.findings.analysis.values import Evaluator, attribute
from daglings.findings.evidence import Turn
from daglings.findings.rule import Hits, rule

# The methods that Airflow calls on a task: the class that has each, its arguments by position, and those by name.
_METHODS: dict[str, tuple[str, list[str], list[str]]] = {
    "execute": ("BaseOperator", [], ["context"]),
    "on_kill": ("BaseOperator", [], []),
    "pre_execute": ("BaseOperator", ["context"], []),
    "post_execute": ("BaseOperator", ["context"], []),
    "poke": ("BaseSensorOperator", ["context"], []),
    "choose_branch": ("BranchMixIn", ["context"], []),
}
_REFUSAL = re.compile(r"(?:(\w+)\.)?(\w+)\(\) (?:takes|missing|got)")
_DATA = (ast.Constant, ast.JoinedStr, ast.BinOp, ast.Compare, ast.Dict, ast.Tuple)


def _method_calls(analysis: Analysis) -> Iterator[tuple[str, str, list[str], list[str]]]:
    """Each class and method that Airflow calls, with the arguments that it gives by position and by name."""
    code = analysis.code
    for owner, task in {class_name(task): task for task in analysis.run.tasks}.items():
        yield from ((owner, name, one[1], one[2]) for name, one in _METHODS.items() if one[0] in task.lineage)
        for words in analysis.deferrals(task):
            extra = [key for key, _, _ in analysis.scopes.entries(words.get("kwargs"))]
            if (name := text_of(words.get("method_name"))) and (extra or "kwargs" not in words):
                yield owner, name, ["context"], ["event", *extra]
    # Any other method shows itself by failing, and should be like the one that it overrides.
    for turn in (turn for turn in analysis.failed_turns if not analysis.diagnosis(turn).is_direct):
        if (found := _REFUSAL.match(turn.failure.message)) and found[2] != "__init__":
            for base in (base for one in code.lineage(found[1]) for base in one.bases):
                if wanted := signatures.parameters_of(attribute(Evaluator(analysis.scopes)(base), found[2])):
                    yield found[1], found[2], [], [*wanted][1:]


@rule("run", "`execute() got an unexpected keyword argument 'context'`, or a callback never seems to run")
def signature_does_not_fit(analysis: Analysis, turn: Turn) -> Hits:
    """A method such as `execute`, `poke` or `on_kill`, or a callback, does not take what Airflow gives it."""
    for owner, name, positional, named in _method_calls(analysis) if analysis.code.classes else ():
        method, given = analysis.code.member(owner, name), [*positional, *named]
        if (
            isinstance(method, Function)
            and not method.decorator_list
            and not accepts(method, 1 + len(positional), *named)
        ):
            count = ("no argument", "one argument, ", "")[min(len(given), 2)]
            yield (
                analysis.code.place(method),
                f"Airflow calls `{owner}.{name}` with {count}{' and '.join(f'`{one}`' for one in given)}, "
                "and this signature does not fit.",
                f"Write `def {name}({', '.join(['self', *given])}):`. Other values belong in "
                + ("`defer`'s `kwargs`." if "event" in given else "`__init__`."),
            )
    for name, callback in analysis.callbacks:
        function = analysis.scopes.definition(callback)
        is_plain = not getattr(function, "decorator_list", ())
        if isinstance(function, Function | ast.Lambda) and is_plain and not accepts(function, 1):
            yield (
                analysis.code.place(function),
                f"Airflow calls `{name}` with one argument, the context, and this function does not take just that. "
                "The error is only logged.",
                "Give it one parameter, `context`.",
                "callbacks",
            )


def _predicted_missing(analysis: Analysis, turn: Turn) -> str | None:
    """A method that Airflow would call, if the user's classes extend only one of its two base classes."""
    code, task = analysis.code, turn.task
    own = list(takewhile(code.classes.__contains__, task.lineage))
    base = next(iter(task.lineage[len(own) :]), "")
    classes = [code.classes[name] for name in own]
    # A decorator, or a parent from a library, may add methods.
    is_open = any(one.decorator_list or {*map(last_name, one.bases)} - {*own, base} for one in classes)
    if is_open or not own or base not in ("BaseOperator", "BaseSensorOperator"):
        return None
    if not any(code.member(own[0], name) for name in ("execute", "poke")):
        return "poke" if is_sensor(task) else "execute"
    resumed = filter(None, (text_of(words.get("method_name")) for words in analysis.deferrals(task)))
    return next((one for one in resumed if one not in _METHODS and not code.member(own[0], one)), None)


@rule(
    "failure",
    "`NotImplementedError`, `Override me`, or a task fails when it resumes after its trigger",
    is_predictable=True,
)
def method_missing(analysis: Analysis, turn: Turn) -> Hits:
    """The operator has no `execute`, the sensor no `poke`, or no method has the name that `defer` was given."""
    owner, failure = analysis.code.classes.get(class_name(turn.task)), turn.failure
    if failure.site or not owner:
        return
    if failure.type == "NotImplementedError" or "Override me" in failure.message:
        wanted = "poke" if is_sensor(turn.task) else "execute"
    elif (
        isinstance(failure.error, AttributeError)
        and failure.error.name in texts_in(owner)
        and "deferred" in turn.task.history
    ):
        wanted = str(failure.error.name)
    elif turn.is_only_rendered and (predicted := _predicted_missing(analysis, turn)):
        wanted = predicted
    else:
        return
    given = "context" if wanted in _METHODS else "context, event"
    if not analysis.code.member(owner.name, wanted):
        methods = {
            node.name: node
            for node in inside(owner, ast.FunctionDef)
            if node.name not in {*_METHODS} - {wanted}
        }
        slip = methods.get(wanted) or methods.get(closest(wanted, methods, 0.6) or "run")
        yield (
            analysis.code.place(slip or owner),
            f"`{owner.name}` has no `{wanted}` method, and that is the one that Airflow calls.",
            f"Put the work in `def {wanted}(self, {given}):`, directly inside the class.",
            "sensors" if "event" in given else None,
        )


def _wanting_functions(analysis: Analysis, turn: Turn) -> Iterator[tuple[str, ast.AST]]:
    """The arguments that are for a function, each with its name."""
    yield from analysis.callbacks
    for word in analysis.code.all(ast.keyword):
        call = analysis.code.parent(word)
        if word.arg == "python_callable":
            yield word.arg, word.value
        elif (
            isinstance(word.value, ast.Call)
            and analysis.called_function(word.value)
            and isinstance(call, ast.Call)
        ):
            wanted = (
                analysis.diagnosis(turn)
                .invocation(call, Evaluator(analysis.scopes))
                .parameters.get(word.arg or "")
            )
            if wanted and signatures.wants_a_function(wanted):
                yield wanted.name, word.value


@rule("run", "`python_callable` param must be callable, or a task's code runs as the file loads")
def callable_was_called(analysis: Analysis, turn: Turn) -> Hits:
    """`python_callable=work()` runs the function at parse time, and passes on its result."""
    for name, given in _wanting_functions(analysis, turn):
        if not isinstance(given, ast.Call) or not (place := analysis.code.place(given)):
            continue
        function = analysis.called_function(given)
        results = [analysis.scopes.definition(one.value) for one in inside(function, ast.Return) if one.value]
        # A function may be called to make the function that is wanted.
        if any(isinstance(one, Function | ast.Lambda) or last_name(one) == "partial" for one in results):
            continue
        # A callback may be a list of functions, which a sum or a tuple can give.
        data = (ast.Constant, ast.JoinedStr, ast.Dict) if name.endswith("_callback") else _DATA
        gives_data = function and (
            not returns_a_value(function) or all(isinstance(one, data) for one in results)
        )
        span = analysis.code.span(analysis.code.statement(place) or given)
        errors = [one.failure.message for one in analysis.failed_turns if analysis.failure_place(one) in span]
        is_refused, failed_here = "callable" in "".join(errors), analysis.failure_place(turn) in span
        failed_inside = function and not failed_here and analysis.diagnosis(turn).went_through(place)
        if (
            gives_data
            or is_refused
            or failed_inside
            or f"{last_name(given)}() missing" in turn.failure.message
        ):
            written = ast.unparse(given.func)
            yield (
                place,
                f"The parentheses call `{written}` while the file is parsed. `{name}` gets its result, not the function.",
                f"Write `{written}`, with no parentheses"
                + (", and give any arguments in `op_kwargs`." if name == "python_callable" else "."),
                "callbacks" if name.endswith("_callback") else None,
            )
