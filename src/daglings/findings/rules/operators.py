"""Operators that cannot be built, or that are made in the wrong place."""

import ast
import re
from collections.abc import Iterator

from daglings.findings.analysis import jinja
from daglings.findings.analysis.python import (
    calls_to,
    inside,
    is_operator,
    last_name,
    mentioned,
    parameters,
    texts_in,
)
from daglings.findings.analysis.run import Analysis, class_name, listing
from daglings.findings.evidence import Turn
from daglings.findings.rule import Hits, rule


def _constructors(analysis: Analysis) -> Iterator[tuple[str, ast.FunctionDef]]:
    """The `__init__` methods of the user's operator classes that are used."""
    code = analysis.code
    if not code.classes:
        return
    called = {last_name(call) for call in code.all(ast.Call)}
    called |= {last_name(node.value) for node in code.all(ast.Attribute) if node.attr == "partial"}
    used = {owner for name in called for owner in code.lineage(name)}
    for name, owner in code.classes.items():
        bases = (last_name(base) for ancestor in code.lineage(name) for base in ancestor.bases)
        if owner in used and any(is_operator(base) and base not in code.classes for base in bases):
            own = (node for node in owner.body if isinstance(node, ast.FunctionDef))
            yield from ((name, node) for node in own if node.name == "__init__")


@rule("run", "The run succeeds, and your operator's task is not in it")
def no_super_init(analysis: Analysis, turn: Turn) -> Hits:
    """`__init__` never calls `super().__init__`, which is what makes the object a task."""
    for name, constructor in _constructors(analysis):
        if not calls_to(constructor, "__init__") and not any(
            name in task.lineage for task in analysis.run.tasks
        ):
            yield (
                analysis.code.place(constructor),
                f"`{name}.__init__` never calls `super().__init__`, so it gets no task id and joins no DAG.",
                "Take `**kwargs`, and make `super().__init__(**kwargs)` its first line.",
            )


@rule("failure", "`__init__() got an unexpected keyword argument 'dag'`")
def init_without_kwargs(analysis: Analysis, turn: Turn) -> Hits:
    """`__init__` has no `**kwargs` for the arguments that Airflow adds."""
    refused = re.search(
        r"(\w+)\.__init__\(\) got an unexpected keyword argument '(\w+)'", turn.failure.message
    )
    for name, constructor in _constructors(analysis):
        if refused and refused[1] == name and not constructor.args.kwarg:
            yield (
                analysis.code.place(constructor),
                f"`{name}.__init__` takes no `**kwargs`, so it refuses `{refused[2]}`. Airflow passes every "
                "operator arguments of its own.",
                "Add `**kwargs` to it, and pass them on with `super().__init__(**kwargs)`.",
            )


@rule("run", "`missing ... 'task_id'`, though you gave one; or `retries` has no effect")
def kwargs_not_passed_on(analysis: Analysis, turn: Turn) -> Hits:
    """`__init__` takes `**kwargs` and does not pass them to its parent."""
    for name, constructor in _constructors(analysis):
        kwargs, calls = constructor.args.kwarg, calls_to(constructor, "__init__")
        if kwargs and calls and all(word.arg for call in calls for word in call.keywords):
            yield (
                analysis.code.place(calls[0]),
                f"`{name}` does not pass `**{kwargs.arg}` to its parent, so arguments such as `task_id` and "
                "`retries` never reach Airflow.",
                f"End the call's arguments with `**{kwargs.arg}`.",
            )


@rule("failure", "`missing keyword argument 'params'`, or `property 'output' ... has no setter`")
def reserved_argument(analysis: Analysis, turn: Turn) -> Hits:
    """The operator uses a name that `BaseOperator` owns, such as `params` or `output`, for a value of its own."""
    found = re.match(r"property '(\w+)' of '(\w+)' object has no setter", turn.failure.message)
    if found and not analysis.code.member(found[2], found[1]):
        for store in analysis.code.attribute_uses(found[2], found[1], ast.Store)[:1]:
            yield (
                analysis.code.place(store),
                f"`{found[2]}` inherits a property called `{found[1]}`, and it cannot be assigned to.",
                f"Give yours another name, such as `{found[1]}_value`, here and wherever the class reads it.",
            )
    for name, constructor in _constructors(analysis):
        takes_it = any(parameter.arg == "params" for parameter in parameters(constructor))
        if (
            takes_it
            and analysis.code.attribute_uses(name, "params", ast.Store)
            and "param" in turn.failure.message.lower()
        ):
            declared = analysis.code.member(name, "template_fields")
            yield (
                analysis.code.place(declared if "params" in texts_in(declared) else constructor),
                f"`{name}` uses `params` for an argument of its own. Airflow keeps that name for the "
                "task's params.",
                "Rename the argument and its attribute, to `parameters` for example.",
            )


@rule("failure", "`'x' is configured as a template field but ... does not have this attribute`")
def template_field_not_stored(analysis: Analysis, turn: Turn) -> Hits:
    """`template_fields` names an attribute that `__init__` never sets."""
    pattern = (
        r"'(.+)' is configured as a template field but (\w+) does|'(\w+)' object has no attribute '(.+)'"
    )
    if not (found := re.match(pattern, turn.failure.message)):
        return
    field, owner = found[1] or found[4], found[2] or found[3] or class_name(turn.task)
    declared = analysis.code.member(owner, "template_fields")
    if not found[1] and field not in texts_in(declared):
        return
    assignments = inside(analysis.code.member(owner, "__init__"), ast.Assign)
    stored = {last_name(node.targets[0]): node for node in assignments}
    other = next((name for name, node in stored.items() if last_name(node.value) == field), None)
    if other and other != field:
        yield (
            analysis.code.place(stored[other]),
            f"`template_fields` names `{field}`, but the value is stored as `self.{other}`. Airflow renders "
            "attributes, not arguments.",
            f"Store it as `self.{field}`, and use that name in `execute`.",
        )
    elif field not in stored:
        yield (
            analysis.code.place(declared),
            f"`template_fields` names `{field}`, but `{owner}` has no such attribute. It sets: {listing(stored)}.",
            "Make each entry the name of one attribute that `__init__` sets.",
        )


@rule("failure", "`Use keyword arguments when initializing operators`", is_general=True)
def positional_arguments(analysis: Analysis, turn: Turn) -> Hits:
    """An operator is given an argument with no name."""
    if turn.failure.message.startswith("Use keyword arguments when initializing"):
        yield (
            analysis.failure_place(turn),
            "This call gives an operator an argument by position. Operators take only named arguments.",
            'Name each one, as in `task_id="load"`, and pass a dict of them on as `**kwargs`.',
        )


@rule("task", "An operator made inside a task never runs, or runs with its Jinja unrendered")
def operator_inside_task(analysis: Analysis, turn: Turn) -> Hits:
    """Only an operator made at parse time is a task, and only a task has its fields rendered."""
    function = analysis.function(turn)
    if not function or any(name.startswith("render_template") for name in mentioned(function)):
        return
    for call in inside(function, ast.Call):
        if called := analysis.task_called(call):
            yield (
                analysis.code.place(call),
                f"`{called.name}` is a task. Calling it inside another task does not run it, and "
                "gives only a placeholder.",
                f"Call it in the DAG's body and pass its result in, or remove `@task` from `{called.name}`.",
            )
        if is_operator(name := last_name(call)) and any(word.arg == "task_id" for word in call.keywords):
            run_by_hand = calls_to(function, "execute", "poke")
            if not run_by_hand or any(map(jinja.tags, texts_in(call))):
                effect = "never renders its templates" if run_by_hand else "never runs it"
                yield (
                    analysis.code.place(call),
                    f"This `{name}` is made while `{turn.task.task_id}` is running. It is not a task of the "
                    f"DAG, so Airflow {effect}.",
                    "Make it in the DAG's body, as a task of its own. For a command, `@task.bash` also works.",
                )
