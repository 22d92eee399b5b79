"""An operator that cannot be built."""

import ast
import re
from collections.abc import Iterator

from daglings.findings.case import Case, class_name, closest, listing
from daglings.findings.code import inside, is_operator, last_name, parameters
from daglings.findings.evidence import Turn
from daglings.findings.kind import Hits, finding

_COMMON_ARGUMENTS = (
    *("task_id", "retries", "retry_delay", "trigger_rule", "params", "execution_timeout", "bash_command"),
    *("append_env", "python_callable", "op_args", "op_kwargs", "templates_dict", "poke_interval", "timeout"),
)


def _constructors(case: Case) -> Iterator[tuple[str, ast.FunctionDef]]:
    """Those of the learner's operators that are used."""
    if "__init__" not in case.all_code:
        return
    code = case.code
    called = {last_name(call) for call in code.all(ast.Call)}
    called |= {last_name(node.value) for node in code.all(ast.Attribute) if node.attr == "partial"}
    used = {owner for name in called for owner in code.lineage(name)}
    for name, owner in code.classes.items():
        bases = (last_name(base) for ancestor in code.lineage(name) for base in ancestor.bases)
        if owner in used and any(is_operator(base) and base not in code.classes for base in bases):
            own = (node for node in owner.body if isinstance(node, ast.FunctionDef))
            yield from ((name, node) for node in own if node.name == "__init__")


def _parent_calls(constructor: ast.FunctionDef) -> list[ast.Call]:
    return [call for call in inside(constructor, ast.Call) if last_name(call) == "__init__"]


@finding("run", 9, "The run is green, and your operator's task is not in it")
def no_super_init(case: Case, turn: Turn) -> Hits:
    """`__init__` never calls `super().__init__`, which is what makes the object a task."""
    for name, constructor in _constructors(case):
        if not _parent_calls(constructor) and not any(name in task.lineage for task in case.run.tasks):
            yield (
                case.code.place(constructor),
                f"`{name}.__init__` never calls `super().__init__`, so it gets no task id and joins no DAG.",
                "Take `**kwargs`, and make `super().__init__(**kwargs)` its first line.",
            )


@finding("failure", 9, "`__init__() got an unexpected keyword argument 'dag'`")
def init_without_kwargs(case: Case, turn: Turn) -> Hits:
    """`__init__` has no `**kwargs` for the arguments that Airflow adds."""
    refused = re.search(
        r"(\w+)\.__init__\(\) got an unexpected keyword argument '(\w+)'", turn.failure.message
    )
    for name, constructor in _constructors(case):
        if refused and refused[1] == name and not constructor.args.kwarg:
            yield (
                case.code.place(constructor),
                f"`{name}.__init__` takes no `**kwargs`, so it refuses `{refused[2]}`. Airflow passes every "
                "operator arguments of its own.",
                "Add `**kwargs` to it, and pass them on with `super().__init__(**kwargs)`.",
            )


@finding("run", 9, "`missing ... 'task_id'`, though you gave one; or `retries` has no effect")
def kwargs_not_passed_on(case: Case, turn: Turn) -> Hits:
    """`__init__` takes `**kwargs` and does not hand them to its parent."""
    for name, constructor in _constructors(case):
        kwargs, calls = constructor.args.kwarg, _parent_calls(constructor)
        if kwargs and calls and all(word.arg for call in calls for word in call.keywords):
            yield (
                case.code.place(calls[0]),
                f"`{name}` does not pass `**{kwargs.arg}` to its parent, so arguments such as `task_id` and "
                "`retries` never reach Airflow.",
                f"End the call's arguments with `**{kwargs.arg}`.",
            )


@finding("failure", 10, "`missing keyword argument 'params'`, though you gave it")
def reserved_argument(case: Case, turn: Turn) -> Hits:
    """The operator has an argument of its own called `params`, a name that `BaseOperator` owns."""
    for name, constructor in _constructors(case):
        takes_it = any(parameter.arg == "params" for parameter in parameters(constructor))
        if (
            takes_it
            and case.code.attribute_uses(name, "params", ast.Store)
            and "param" in turn.failure.message.lower()
        ):
            declared = case.code.member(name, "template_fields")
            yield (
                case.code.place(declared if "params" in case.code.source(declared) else constructor),
                f"`{name}` uses `params` for an argument of its own. Airflow keeps that name for the "
                "task's params.",
                "Rename the argument and its attribute, to `parameters` for example.",
            )


@finding("failure", 10, "`'x' is configured as a template field but ... does not have this attribute`")
def template_field_not_stored(case: Case, turn: Turn) -> Hits:
    """`template_fields` names an attribute that `__init__` never sets."""
    pattern = (
        r"'(.+)' is configured as a template field but (\w+) does|'(\w+)' object has no attribute '(.+)'"
    )
    if not (found := re.match(pattern, turn.failure.message)):
        return
    field, owner = found[1] or found[4], found[2] or found[3] or class_name(turn.task)
    declared = case.code.member(owner, "template_fields")
    if not found[1] and not re.search(rf"['\"]{re.escape(field)}['\"]", case.code.source(declared)):
        return
    assignments = inside(case.code.member(owner, "__init__"), ast.Assign)
    stored = {last_name(node.targets[0]): node for node in assignments}
    other = next((name for name, node in stored.items() if last_name(node.value) == field), None)
    if other and other != field:
        yield (
            case.code.place(stored[other]),
            f"`template_fields` names `{field}`, but the value is stored as `self.{other}`. Airflow renders "
            "attributes, not arguments.",
            f"Store it as `self.{field}`, and use that name in `execute`.",
        )
    elif field not in stored:
        yield (
            case.code.place(declared),
            f"`template_fields` names `{field}`, but `{owner}` has no such attribute. It sets: {listing(stored)}.",
            "Make each entry the name of one attribute that `__init__` sets.",
        )


@finding("failure", 9, "`Invalid arguments were passed`")
def unknown_argument(case: Case, turn: Turn) -> Hits:
    """An operator is given an argument that it does not have."""
    found = re.search(
        r"Invalid arguments were passed to (\w+).*?kwargs: \{'(\w+)'", turn.failure.message, re.S
    )
    if not found:
        return
    owner, name = found.groups()
    given = (word for word in case.code.all(ast.keyword) if word.arg == name)
    word = case.code.argument(case.failure_place(turn), name) or next(given, None)
    own = [node.arg for node in inside(case.code.member(owner, "__init__"), ast.arg)]
    lesson = 9
    if name == "provide_context":
        fix = "Remove it. Airflow passes the context to a function that asks for it."
    elif name == "deferrable" and owner not in case.code.classes:
        fix = 'Remove it: only an operator with a trigger can defer. A sensor can use `mode="reschedule"`.'
        lesson = 14
    elif meant := closest(name, [*own, *_COMMON_ARGUMENTS]):
        fix = f"Write `{meant}`."
    elif owner in case.code.classes:
        fix = f"Take `{name}` in the class's `__init__` and store it, or leave it out of the call."
    else:
        fix = "Remove it, or use the name that the operator's `__init__` has for it."
    place = case.or_in_class(case.code.place(word), owner, "__init__")
    yield place, f"`{owner}` has no argument called `{name}`.", fix, lesson


@finding("failure", 9, "`Use keyword arguments when initializing operators`")
def positional_arguments(case: Case, turn: Turn) -> Hits:
    """An operator is given an argument with no name."""
    if turn.failure.message.startswith("Use keyword arguments when initializing"):
        yield (
            case.failure_place(turn),
            "This call gives an operator an argument by position. Operators take only named arguments.",
            'Name each one, as in `task_id="load"`, and pass a dict of them on as `**kwargs`.',
        )
