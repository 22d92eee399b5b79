"""Jinja that is never rendered, because it is not where Airflow looks for templates."""

import ast
from collections.abc import Iterator

from daglings.findings.analysis import jinja
from daglings.findings.analysis.data_flow import (
    origin,
    parts,
    pasted,
    task_text,
    unprotected_literal,
    with_aliases,
)
from daglings.findings.analysis.python import calls_to, inside, is_operator, last_name, text_of, texts_in
from daglings.findings.analysis.run import Analysis, class_name, listing
from daglings.findings.evidence import Held, Turn
from daglings.findings.rule import Hits, rule
from daglings.record import GRADER_DAG

_MAPPED = "a mapped value"
# Functions that use a string as it is: to print it, to send it, or as a path.
_PLAIN_USERS = {"print", "info", "warning", "error", "get", "post", "put", "open", "Path", "run", "execute"}
_PLAIN_USERS |= {"get_records", "get_first", "get_df", "get_pandas_df"}
_PLAIN_USERS |= {"read_csv", "read_parquet", "to_csv", "to_parquet"}


def _fields(turn: Turn) -> list[str]:
    declared = turn.task.settings.get("template_fields", ())
    return [declared] if isinstance(declared, str) else list(declared)


def _was_rendered(turn: Turn, text: str) -> bool:
    return any(text in rendering.template for rendering in turn.renderings)


def _outside_fields(analysis: Analysis, turn: Turn) -> Iterator[tuple[Held, str]]:
    """The attributes that hold Jinja and are not template fields, unless the task may render them itself."""
    for held in turn.held:
        for tag in jinja.tags(held.text)[:1] if held.attribute not in _fields(turn) else ():
            may_render = any(calls_to(one, *jinja.RENDERERS) for one in analysis.own_code(turn))
            if tag in task_text(turn) or not may_render:
                yield held, tag


def _stores(analysis: Analysis, turn: Turn, attribute: str) -> list[ast.Attribute]:
    return analysis.code.attribute_uses(class_name(turn.task), attribute, ast.Store)


def _is_given_jinja_by_the_user(analysis: Analysis, owner: str) -> bool:
    calls = (call for call in analysis.code.all(ast.Call) if last_name(call) == owner)
    return any(
        analysis.code.span(call)[0].file != GRADER_DAG and any("{{" in text for text in texts_in(call))
        for call in calls
    )


def _copied_at(analysis: Analysis, turn: Turn, attribute: str) -> ast.AST | None:
    """Where an attribute is built out of a template field, directly or by way of a local name."""
    for store in _stores(analysis, turn, attribute):
        sources = set(_fields(turn))
        for assignment in inside(analysis.code.function_around(store), ast.Assign):
            used = [*inside(assignment.value, ast.Name), *inside(assignment.value, ast.Attribute)]
            if not sources.isdisjoint(map(last_name, used)):
                sources.add(last_name(assignment.targets[0]))
        if attribute in sources:
            return store
    return None


@rule("task", "A template field is rendered, yet `execute` still sees `{{ ds }}`")
def copied_before_rendering(analysis: Analysis, turn: Turn) -> Hits:
    """`__init__` builds another attribute from a template field, before it is rendered."""
    for held, tag in _outside_fields(analysis, turn):
        is_read = analysis.code.attribute_uses(class_name(turn.task), held.attribute, ast.Load)
        if is_read and _was_rendered(turn, tag):
            yield (
                analysis.code.place(_copied_at(analysis, turn, held.attribute)),
                f"`self.{held.attribute}` is built in `__init__`, while its input is still {analysis.show(tag)}. "
                "Airflow renders the template field later, and this copy keeps the braces.",
                f"Only store arguments in `__init__`, and work out `{held.attribute}` in `execute`.",
            )


@rule("task", "An argument arrives as `{{ ds }}`, with its braces")
def not_a_template_field(analysis: Analysis, turn: Turn) -> Hits:
    """Airflow renders only the attributes that the operator lists in `template_fields`."""
    owner = class_name(turn.task)
    for held, tag in _outside_fields(analysis, turn):
        name, is_inherited = held.attribute, not _stores(analysis, turn, held.attribute)
        # Another rule reports a copy of a field that the user made. A library's copy is harmless.
        if _was_rendered(turn, tag) and (
            _copied_at(analysis, turn, name) or (is_inherited and name[0] == "_")
        ):
            continue
        if not (node := unprotected_literal(analysis, turn, tag, held.text)):
            continue
        given = inside(analysis.code.argument(turn.task.place, name), ast.Constant)
        place = analysis.line_in(next((one for one in given if tag in str(one.value)), node), tag)
        # The run of the user's own DAG names the mistake at its argument, and once is enough.
        if not _is_given_jinja_by_the_user(analysis, owner):
            place = analysis.or_in_class(place, owner, "template_fields")
        above = (
            analysis.code.member(one.name, "template_fields") for one in analysis.code.lineage(owner)[1:]
        )
        is_listed_above = any(text_of(entry) == name for one in above for entry in inside(one, ast.Constant))
        if (is_inherited or is_listed_above) and (declared := analysis.code.member(owner, "template_fields")):
            place = analysis.code.place(declared)
            fix = f"This list replaces the parent's. Extend that: `(*{turn.task.lineage[1]}.template_fields, ...)`."
        elif owner in analysis.code.classes:
            fix = f'Add `"{name}"` to the class\'s `template_fields`.'
        else:
            fix = "Move the Jinja to one of those, or subclass the operator and extend `template_fields`."
        yield (
            place,
            f"`{name}` is not a template field of `{turn.task.operator}`, so {analysis.show(tag)} "
            f"stayed as text. Its template fields are: {listing(_fields(turn))}.",
            fix,
        )


def _obstacle(analysis: Analysis, turn: Turn, held: Held, node: ast.Constant) -> tuple[str, str] | None:
    """What keeps Airflow from rendering a literal, and the fix."""
    if held.inside == "key":
        return "a dict's key", "Put the Jinja in a value, and build the key in the task."
    if held.inside and held.inside.endswith("Path"):
        return "a `Path`", "Pass a plain string, and make the `Path` in the task."
    if held.inside:
        fix = f"Name the attribute in a `template_fields` on the class `{held.inside}`, or pass a dict."
        return f"a `{held.inside}` object", fix
    if turn.task.map_index >= 0 and not analysis.is_in_a_task(node) and not _was_rendered(turn, held.text):
        fix = (
            "Map over plain values. Put the Jinja in an argument of `partial`, or build the values in a task."
        )
        return _MAPPED, fix
    return None


@rule("task", "Jinja stays as text inside an object, a `Path`, a dict's key or a mapped value")
def out_of_jinjas_reach(analysis: Analysis, turn: Turn) -> Hits:
    """In a template field, Airflow renders strings, lists and dict values, and not what `expand` supplies."""
    for held in turn.held:
        for tag in jinja.tags(held.text)[:1] if held.attribute in _fields(turn) else ():
            node = unprotected_literal(analysis, turn, tag, held.text)
            if node and (obstacle := _obstacle(analysis, turn, held, node)):
                what, fix = obstacle
                yield (
                    analysis.line_in(node, tag),
                    f"{analysis.show(tag)} is in {what}, which Airflow does not render.",
                    fix,
                    "xcom" if what == _MAPPED else None,
                )


@rule("failure", "`FrozenInstanceError: cannot assign to field ...`")
def frozen_template_object(analysis: Analysis, turn: Turn) -> Hits:
    """Rendering assigns to each template field, which a frozen class forbids."""
    if turn.failure.type != "FrozenInstanceError" or turn.failure.site:
        return
    for name, owner in analysis.code.classes.items():
        fields = map(text_of, inside(analysis.code.member(name, "template_fields"), ast.Constant))
        options = (word for decorator in owner.decorator_list for word in inside(decorator, ast.keyword))
        if any(f"'{field}'" in turn.failure.message for field in fields):
            yield (
                analysis.code.place(next((word for word in options if word.arg == "frozen"), None)),
                f"`{name}` is frozen, and Airflow renders a template field by assigning to it.",
                "Remove `frozen=True`.",
            )


@rule("task", "`{{ params.x }}` gives text that still has `{{ ds }}` in it")
def rendered_only_once(analysis: Analysis, turn: Turn) -> Hits:
    """Jinja inside a param, or inside what a macro returns, is pasted in as text."""
    if "{{" not in analysis.literals:
        return
    texts = [piece.value for rendering in turn.renderings for _, piece in pasted(rendering)]
    texts += [
        part
        for part in parts(turn.params)
        if isinstance(part, str) and "{{" in part and part in task_text(turn)
    ]
    for text, tag in [(one, first) for one in texts for first in jinja.tags(one)[:1]]:
        source = origin(analysis, turn, text)
        # Tags that are not Airflow's show that the text is some other tool's template.
        is_foreign = not all(map(jinja.is_for_airflow, jinja.EXPRESSION.findall(text)))
        if is_foreign or (source and source.source != "a param"):
            continue
        node = unprotected_literal(analysis, turn, tag, text)
        same = [one for one, written in analysis.code.strings.items() if written == text]
        node = next((one for one in same if node and "params" in analysis.code.keyword_around(one)), node)
        # The task's own code may render the result a second time.
        is_rendered_again = any(text in one.template for one in turn.renderings) and tag not in task_text(
            turn
        )
        if (
            node
            and not is_rendered_again
            and (source or not any(tag in one.template for one in turn.renderings))
        ):
            yield (
                analysis.line_in(node, tag),
                f"{analysis.show(tag)} is inside {'a param' if source else 'a value'}. Jinja renders "
                "a field once, and does not render the values that it pastes in.",
                "Keep the value plain, and move the Jinja into the template field itself.",
            )


def _is_used_as_text(analysis: Analysis, literal: ast.Constant) -> bool:
    """Whether a string is only printed, sent or opened."""
    code = analysis.code
    parents = (code.parent(use) for use in with_aliases(analysis, [literal]))
    users = [code.parent(up) if isinstance(up, ast.keyword) else up for up in parents]
    users = [one for one in users if not (isinstance(one, ast.Assign) and type(one.targets[0]) is ast.Name)]
    return bool(users) and all(
        isinstance(one, ast.Call) and last_name(one) in _PLAIN_USERS and not analysis.called_function(one)
        for one in users
    )


def _templates_used_as_text(analysis: Analysis, turn: Turn) -> Iterator[str]:
    """The strings with Jinja in them that the function of a task that was only rendered would use as they are."""
    for node in map(analysis.scopes.definition, inside(analysis.unexecuted_function(turn), ast.expr)):
        if isinstance(node, ast.Constant) and (
            tags := jinja.tags(text := analysis.code.strings.get(node, ""))
        ):
            # `var` is also a name in dbt's templates.
            is_for_dbt = any("var" in jinja.names(tag) for tag in tags)
            if not is_for_dbt and _is_used_as_text(analysis, node):
                yield text


@rule("task", "A Python task prints or returns `{{ ds }}`")
def jinja_in_python(analysis: Analysis, turn: Turn) -> Hits:
    """A string in a function's body is not a template field."""
    if "{{" not in analysis.literals or not (function := analysis.function(turn)):
        return
    names = (lookup.name for lookup in turn.lookups)
    output = "\n".join([task_text(turn), *names, *_templates_used_as_text(analysis, turn)])
    written = [tag for tag in jinja.tags("\n".join(texts_in(function))) if tag in analysis.written_text]
    for tag in dict.fromkeys([*jinja.tags(output), *written]):
        arrived = any(tag in held.text for held in turn.held) or tag in str(turn.params)
        if arrived or not (node := unprotected_literal(analysis, turn, tag, output)):
            continue
        around = list(analysis.code.ancestors(node))
        if function in around:
            templates = {rendering.template for rendering in turn.renderings}
        elif tag in f"{turn.pulls} {[lookup.value for lookup in turn.lookups]}":
            continue
        else:
            templates = analysis.templates
        is_rendered = any(analysis.code.strings[node].strip() in template for template in templates)
        if not is_rendered and not any(is_operator(last_name(outer)) for outer in around):
            name = min(jinja.names(tag) & jinja.AIRFLOW_NAMES, default="ds")
            yield (
                analysis.line_in(node, tag),
                f"{analysis.show(tag)} is in a string that Python code uses. Airflow renders only template fields, "
                f"so it {'stays' if turn.is_only_rendered else 'stayed'} as text.",
                f"Take `{name}` from the context, as an argument of the function or as `context[{name!r}]`, "
                "and use an f-string.",
            )
