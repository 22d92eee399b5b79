"""Jinja that an operator still holds after Airflow has rendered its template fields."""

import ast
from collections.abc import Iterator

from daglings.findings import jinja
from daglings.findings.case import Case, class_name, listing
from daglings.findings.code import inside, last_name, text_of
from daglings.findings.evidence import Held, Turn
from daglings.findings.kind import Hits, finding
from daglings.findings.values import said, unprotected_literal
from daglings.record import GRADER_DAG


def _fields(turn: Turn) -> list[str]:
    declared = turn.task.settings.get("template_fields", ())
    return [declared] if isinstance(declared, str) else list(declared)


def _was_rendered(turn: Turn, text: str) -> bool:
    return any(text in rendering.template for rendering in turn.renderings)


def _outside_fields(case: Case, turn: Turn) -> Iterator[tuple[Held, str]]:
    """Other attributes, each with its first tag, unless the task's own code may have rendered it."""
    for held in turn.held:
        for tag in jinja.tags(held.text)[:1] if held.attribute not in _fields(turn) else ():
            owners = [*case.code.lineage(class_name(turn.task)), case.function(turn)]
            calls = (last_name(call) for owner in owners for call in inside(owner, ast.Call))
            if tag in said(turn) or not any("render" in name for name in calls):
                yield held, tag


def _stores(case: Case, turn: Turn, attribute: str) -> list[ast.Attribute]:
    return case.code.attribute_uses(class_name(turn.task), attribute, ast.Store)


def _is_given_jinja_by_the_learner(case: Case, owner: str) -> bool:
    calls = (call for call in case.code.all(ast.Call) if last_name(call) == owner)
    return any(
        case.code.span(call)[0].file != GRADER_DAG and "{{" in case.code.source(call) for call in calls
    )


def _copied_at(case: Case, turn: Turn, attribute: str) -> ast.AST | None:
    """Where an attribute is built out of a template field, directly or by way of a local name."""
    for store in _stores(case, turn, attribute):
        sources = set(_fields(turn))
        for assignment in inside(case.code.function_around(store), ast.Assign):
            used = [*inside(assignment.value, ast.Name), *inside(assignment.value, ast.Attribute)]
            if not sources.isdisjoint(map(last_name, used)):
                sources.add(last_name(assignment.targets[0]))
        if attribute in sources:
            return store
    return None


@finding("task", 10, "A template field is rendered, yet `execute` still sees `{{ ds }}`")
def copied_before_rendering(case: Case, turn: Turn) -> Hits:
    """`__init__` builds another attribute from a template field, before it is rendered."""
    for held, tag in _outside_fields(case, turn):
        is_read = case.code.attribute_uses(class_name(turn.task), held.attribute, ast.Load)
        if is_read and _was_rendered(turn, tag):
            yield (
                case.code.place(_copied_at(case, turn, held.attribute)),
                f"`self.{held.attribute}` is built in `__init__`, while its input is still {case.show(tag)}. "
                "Airflow renders the template field later, and this copy keeps the braces.",
                f"Only store arguments in `__init__`, and work out `{held.attribute}` in `execute`.",
            )


@finding("task", 10, "An argument arrives as `{{ ds }}`, braces and all")
def not_a_template_field(case: Case, turn: Turn) -> Hits:
    """Airflow renders only the attributes that the operator lists in `template_fields`."""
    owner = class_name(turn.task)
    for held, tag in _outside_fields(case, turn):
        name, is_inherited = held.attribute, not _stores(case, turn, held.attribute)
        # A copy of a field is another kind if the learner made it, and harmless if a library did.
        if _was_rendered(turn, tag) and (_copied_at(case, turn, name) or (is_inherited and name[0] == "_")):
            continue
        if not (node := unprotected_literal(case, turn, tag, held.text)):
            continue
        given = inside(case.code.argument(turn.task.place, name), ast.Constant)
        place = case.line_in(next((one for one in given if tag in str(one.value)), node), tag)
        # The run of the learner's own DAG names the mistake at its argument, and once is enough.
        if not _is_given_jinja_by_the_learner(case, owner):
            place = case.or_in_class(place, owner, "template_fields")
        above = (case.code.member(one.name, "template_fields") for one in case.code.lineage(owner)[1:])
        is_listed_above = any(text_of(entry) == name for one in above for entry in inside(one, ast.Constant))
        if (is_inherited or is_listed_above) and (declared := case.code.member(owner, "template_fields")):
            place = case.code.place(declared)
            fix = f"This list replaces the parent's. Extend that: `(*{turn.task.lineage[1]}.template_fields, ...)`."
        elif owner in case.code.classes:
            fix = f'Add `"{name}"` to the class\'s `template_fields`.'
        else:
            fix = "Move the Jinja to one of those, or subclass the operator and extend `template_fields`."
        yield (
            place,
            f"`{name}` is not a template field of `{turn.task.operator}`, so {case.show(tag)} "
            f"stayed as text. Its template fields are: {listing(_fields(turn))}.",
            fix,
        )


def _obstacle(case: Case, turn: Turn, held: Held, node: ast.Constant) -> tuple[str, str] | None:
    """What a literal is inside, and how to get it out."""
    if held.inside == "key":
        return "a dict's key", "Put the Jinja in a value, and build the key in the task."
    if held.inside and held.inside.endswith("Path"):
        return "a `Path`", "Pass a plain string, and make the `Path` in the task."
    if held.inside:
        fix = f"Name the attribute in a `template_fields` on the class `{held.inside}`, or pass a dict."
        return f"a `{held.inside}` object", fix
    if turn.task.map_index >= 0 and not case.is_in_a_task(node) and not _was_rendered(turn, held.text):
        return "a mapped value", "Put the Jinja in an argument of `partial`, and map over plain values."
    return None


@finding("task", 10, "Jinja stays as text inside an object, a `Path`, a dict's key or a mapped value")
def out_of_jinjas_reach(case: Case, turn: Turn) -> Hits:
    """In a template field, Airflow renders strings, lists and dict values, and not what `expand` supplies."""
    for held in turn.held:
        for tag in jinja.tags(held.text)[:1] if held.attribute in _fields(turn) else ():
            node = unprotected_literal(case, turn, tag, held.text)
            if node and (obstacle := _obstacle(case, turn, held, node)):
                what, fix = obstacle
                yield (
                    case.line_in(node, tag),
                    f"{case.show(tag)} is in {what}, which Airflow does not render.",
                    fix,
                )


@finding("failure", 10, "`FrozenInstanceError: cannot assign to field ...`")
def frozen_template_object(case: Case, turn: Turn) -> Hits:
    """Rendering assigns to each template field, which a frozen class forbids."""
    if turn.failure.type != "FrozenInstanceError" or turn.failure.site:
        return
    for name, owner in case.code.classes.items():
        fields = map(text_of, inside(case.code.member(name, "template_fields"), ast.Constant))
        options = (word for decorator in owner.decorator_list for word in inside(decorator, ast.keyword))
        if any(f"'{field}'" in turn.failure.message for field in fields):
            yield (
                case.code.place(next((word for word in options if word.arg == "frozen"), None)),
                f"`{name}` is frozen, and Airflow renders a template field by assigning to it.",
                "Remove `frozen=True`.",
            )
