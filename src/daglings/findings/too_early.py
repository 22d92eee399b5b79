"""A template that Python handles before Jinja has rendered it."""

import ast
import re

from daglings.findings import jinja
from daglings.findings.case import Case
from daglings.findings.code import Code, inside, last_name, text_of
from daglings.findings.evidence import Turn
from daglings.findings.kind import Hits, finding
from daglings.record import Place

_TEXT_METHODS = {
    "upper",
    "lower",
    "title",
    "capitalize",
    "split",
    "zfill",
    "startswith",
    "endswith",
    "strftime",
}
_CONVERTERS = {
    "len",
    "int",
    "float",
    "bool",
    "list",
    "range",
    "timedelta",
    "loads",
    "fromisoformat",
    "strptime",
}
_TOO_EARLY_FIX = "Do the work inside the braces, with a filter or a macro, or in the task, after rendering."


def _is_worked_on(code: Code, node: ast.expr, template: str) -> bool:
    match code.parent(node):
        case ast.Subscript(value=subject) | ast.For(iter=subject) | ast.comprehension(iter=subject):
            return subject is node
        case ast.If(test=subject) | ast.IfExp(test=subject):
            return subject is node and isinstance(node, ast.Constant)
        case ast.Compare(ops=[ast.Eq() | ast.NotEq() | ast.Lt() | ast.Gt() | ast.LtE() | ast.GtE()]) as test:
            return not any(isinstance(outer, ast.Assert) for outer in code.ancestors(test))
        case ast.Attribute(attr="replace") as method:
            # Replacing a placeholder is a fair way to build a template.
            old = text_of(next(iter(getattr(code.parent(method), "args", [])), None))
            return old is not None and old not in template
        case ast.Attribute(attr=name):
            return name in _TEXT_METHODS
        case ast.Call() as call:
            return last_name(call) in _CONVERTERS
        case ast.keyword() as word:
            return last_name(code.parent(word)) in ("timedelta", "duration", "expand")
    return False


@finding("run", 3, "Python slices, compares or converts `{{ ds }}` itself, and not its value")
def python_on_template(case: Case, turn: Turn) -> Hits:
    """Python handles the template's text before Jinja has rendered it."""
    for tag in jinja.tags(turn.failure.message)[:1]:
        if not turn.lookups and not turn.failure.message.startswith(("Invalid arguments", "f-string")):
            message = (
                f"Python was handed the text {case.show(tag)} while the file was parsed. Jinja fills it in "
                "only later, in a template field, when the task runs."
            )
            place = case.failure_place(turn)
            statement = case.code.statement(place)
            if statement and getattr(case.code.function_around(statement), "name", "") == "__init__":
                yield (
                    place,
                    message,
                    "Only store the argument in `__init__`, and work on it in `execute`.",
                    10,
                )
            else:
                yield _handed_over_at(case, turn, tag) or place, message, _TOO_EARLY_FIX
    if "{{" not in case.all_code:
        return
    code = case.code
    reads: dict[str, list[ast.Name]] = {}
    for name in code.all(ast.Name):
        reads.setdefault(name.id, []).append(name)
    for literal, text in code.strings.items():
        # Any text may be worked on around its tags, but a `replace` that finds nothing was meant for a value.
        if "{{" not in text or not (
            jinja.is_one_expression(text) or last_name(code.parent(literal)) == "replace"
        ):
            continue
        uses: list[ast.expr] = [literal]
        if isinstance(assignment := code.parent(literal), ast.Assign):
            same = reads.get(last_name(assignment.targets[0]), [])
            if sum(isinstance(name.ctx, ast.Store) for name in same) == 1:
                scope = code.function_around(literal)
                uses += [name for name in same if code.function_around(name) is scope]
        for use in uses:
            if _is_worked_on(code, use, text) and jinja.tags(text):
                yield (
                    code.place(use),
                    f"Python works on the text {case.show(text)} itself here, because Jinja has not rendered it.",
                    _TOO_EARLY_FIX,
                )


def _handed_over_at(case: Case, turn: Turn, tag: str) -> Place | None:
    """The literal in the statement that failed, or the one that is given to a call of a `python_callable`."""
    called = (word.value for word in case.code.all(ast.keyword) if word.arg == "python_callable")
    holders = [case.code.statement(case.failure_place(turn)), *called]
    literals = (node for holder in holders for node in inside(holder, ast.Constant))
    return next((case.line_in(node, tag) for node in literals if tag in (text_of(node) or "")), None)


@finding("run", 10, "`'retries' type must be int, not str`")
def template_in_a_setting(case: Case, turn: Turn) -> Hits:
    """Settings such as `retries` and `timeout` are used at parse time, and are never rendered."""
    statement = case.code.statement(case.failure_place(turn)) if turn.failure.type else None
    for word in inside(statement, ast.keyword):
        tags = [tag for value in case.code.values_of(word.value) for tag in jinja.tags(text_of(value) or "")]
        if tags and re.search(rf"\b{word.arg}\b.*(must|should)", turn.failure.message):
            yield (
                case.code.place(word),
                f"`{word.arg}` is not a template field, so Airflow got the text {case.show(tags[0])}.",
                "Give it a plain value. It has to be known when the file is parsed.",
            )


@finding("task", 10, "`'DS' is undefined`, though you wrote `{{ ds }}`")
def constructor_changes_template(case: Case, turn: Turn) -> Hits:
    """`__init__` changes a template field's text, and with it the Jinja that has yet to be rendered."""
    task, code = turn.task, case.code
    for field, stored in task.templates.items() if task.error else ():
        argument = code.argument(task.place, field)
        written = jinja.tags(text_of(argument.value) or "") if argument else []
        if not written or not isinstance(stored, str):
            continue
        for target in code.attribute_uses(task.operator, field, ast.Store):
            value, function = getattr(code.parent(target), "value", None), code.function_around(target)
            if not function or function.name != "__init__" or not isinstance(value, ast.Call | ast.Subscript):
                continue
            if written[0] not in stored:
                effect = f"turned {case.show(written[0])} into {case.show(stored)}"
            elif last_name(value) in _TEXT_METHODS:
                effect = f"works on the text {case.show(written[0])}, and not on its value"
            else:
                continue
            yield (
                code.place(target),
                f"`__init__` runs before rendering, so this {effect}.",
                f"Only store it here, as `self.{field} = {field}`, and do the work in `execute`.",
            )
