"""Work that is done while the file is parsed, but needs a run or a rendered template."""

import ast
import re
from itertools import pairwise

from daglings.findings.analysis import jinja
from daglings.findings.analysis.data_flow import with_aliases
from daglings.findings.analysis.python import (
    Code,
    calls_to,
    inside,
    is_operator,
    last_name,
    parameters,
    text_of,
)
from daglings.findings.analysis.run import Analysis
from daglings.findings.evidence import Turn
from daglings.findings.rule import Hits, rule
from daglings.record import GRADER_DAG, Place

_TEXT_METHODS = {"upper", "lower", "title", "capitalize", "split", "zfill", "startswith", "endswith"}
_TEXT_METHODS |= {"strftime"}
_CONVERTERS = {"len", "int", "float", "bool", "list", "range"}
_CONVERTERS |= {"timedelta", "loads", "fromisoformat", "strptime"}
_CLOCKS = ("now", "today", "utcnow")
_NEVER_RENDERED = {"dag_id", "schedule", "start_date", "default_args", "tags"}
_NEVER_RENDERED |= {"task_id", "retries", "pool", "queue"}
_TOO_EARLY_FIX = "Do the work inside the braces, with a filter or a macro, or in the task, after rendering."


def _shapes_the_dag(analysis: Analysis, statement: ast.AST | None) -> bool:
    """Whether what a statement fetches decides which tasks there are, or is a setting that is never rendered."""
    code = analysis.code
    pending: list[ast.AST] = [*calls_to(statement, "get")]
    for node in pending:
        for inner, outer in pairwise([node, *code.ancestors(node)]):
            if isinstance(outer, ast.Assign):
                reads = code.reads(last_name(outer.targets[0]))
                pending += [one for one in reads if one not in pending and not analysis.is_in_a_task(one)]
            is_header = isinstance(outer, ast.For | ast.If | ast.comprehension) and not isinstance(
                inner, ast.stmt
            )
            if is_header or (isinstance(outer, ast.keyword) and outer.arg in _NEVER_RENDERED):
                return True
    return False


@rule(
    "run",
    "The file fails to load without a variable or a connection, or asks for one at every parse",
    severity="warning",
)
def lookup_at_parse_time(analysis: Analysis, turn: Turn) -> Hits:
    """A variable or a connection is fetched at the top level of the file, or in an operator's `__init__`."""
    for lookup in turn.lookups:
        place = analysis.place(turn, lookup.site)
        statement = analysis.code.statement(place)
        function = analysis.code.function_around(statement) if statement else None
        bases = [last_name(base) for base in getattr(analysis.code.parent(function), "bases", ())]
        is_hook = any(base.endswith("Hook") for base in bases)
        in_constructor = (
            function and function.name == "__init__" and (is_hook or any(map(is_operator, bases)))
        )
        # A grader's DAG may call the user's functions at its top level.
        if function and not in_constructor and GRADER_DAG in analysis.evidence.modules:
            continue
        message = f"This fetches the {lookup.what} {analysis.show(lookup.name)} while the file is parsed, "
        if jinja.tags(lookup.name):
            message += "before Jinja has rendered its name."
        else:
            message += "which Airflow does again and again, long before any run."
        if in_constructor:
            later, topic = (
                ("the method that needs it", "hooks") if is_hook else ("`execute`", "template-fields")
            )
            yield place, message, f"Only store the name in `__init__`, and fetch it in {later}.", topic
        elif lookup.what == "variable" and _shapes_the_dag(analysis, statement):
            fix = (
                "Its value decides which tasks the DAG has, so a task would fetch it too late. Keep it in the file, "
                "or in a file beside it. "
                "For one task for each item, fetch the list in a task and use `.expand()`."
            )
            yield place, message, fix
        else:
            accessor = "var.value" if lookup.what == "variable" else "conn"
            yield (
                place,
                message,
                f"Fetch it inside a task, or in a template with `{accessor}[{lookup.name!r}]`.",
            )


@rule("run", "`'XComArg' object is not iterable`, or `no context was found`, as the file loads")
def run_value_at_parse_time(analysis: Analysis, turn: Turn) -> Hits:
    """A task's result, or the context, is used in the DAG's body, before there is a run."""
    tests = [node.test for node in analysis.code.all(ast.If)] if analysis.task_functions else []
    values = (
        test.left if isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.Eq | ast.NotEq) else test
        for test in tests
    )
    places = [
        analysis.code.place(one)
        for one in values
        if analysis.task_called(analysis.scopes.definition(one)) and not analysis.is_in_a_task(one)
    ]
    if turn.failure.type in ("TypeError", "AttributeError") and re.search(
        r"XComArg\b(?!' object is not callable)", turn.failure.message
    ):
        places.append(analysis.failure_place(turn))
    for place in places:
        yield (
            place,
            "At parse time, calling a task gives only a placeholder for its result, and this uses it as the value.",
            "Pass the result to another task and use it there. To have a task for each item, use "
            "`.expand()`; to choose a branch, use `@task.branch`.",
        )
    if "Current context was requested" in turn.failure.message:
        yield (
            analysis.failure_place(turn),
            "This asks for the context while the file is parsed, when there is no run.",
            "Ask for it inside a task, or use a template.",
        )


@rule("run", "Every run, even a rerun of an old date, uses today's date")
def clock_read_at_parse_time(analysis: Analysis, turn: Turn) -> Hits:
    """`datetime.now()` in a template field is computed at each parse, and is not the date of the run."""
    if not any(node.attr in _CLOCKS for node in analysis.code.all(ast.Attribute)):
        return
    for task in analysis.tasks.values():
        given = (analysis.code.argument(task.place, field) for field in task.templates)
        for value in (value for word in given for value in analysis.scopes.values_of(word)):
            for call in () if inside(value, ast.Lambda) else calls_to(value, *_CLOCKS):
                if not analysis.is_in_a_task(call):
                    yield (
                        analysis.code.place(call),
                        f"`{ast.unparse(call)}` is the time at which the file is parsed. `{task.task_id}` gets "
                        "that, whichever date its run is for.",
                        "Use the run's own date: `{{ ds }}` or `{{ logical_date }}`.",
                    )


def _param_objects(analysis: Analysis) -> list[ast.expr]:
    """The uses of each `Param` that is kept in a name or a dict, and of each parameter of a `@dag` function."""
    code, scopes = analysis.code, analysis.scopes
    made: list[ast.expr] = [call for call in code.all(ast.Call) if last_name(call) in ("Param", "param")]
    made = [call for call in made if scopes.from_airflow(call) == "Param" or _is_of_a_dag(analysis, call)]
    for node in code.all(ast.Subscript) if made else ():
        entries = {key: value for key, _, value in scopes.entries(node.value)}
        made += [node] * (entries.get(text_of(node.slice) or "") in made)
    for function in (one for one in code.functions.values() if scopes.decorator(one, "dag")):
        for parameter in parameters(function):
            made += [one for one in code.reads(parameter.arg) if scopes.bindings(one.id, one) == [parameter]]
    return with_aliases(analysis, made)


def _is_of_a_dag(analysis: Analysis, node: ast.AST) -> bool:
    """Whether this reads an attribute, or calls a method, of a DAG that the file made."""
    owner = getattr(getattr(node, "func", node), "value", None)
    bindings = analysis.scopes.bindings(owner.id, owner) if isinstance(owner, ast.Name) else []
    holders = [analysis.code.parent(one) for one in bindings]
    return any(
        call in ast.iter_child_nodes(one) for one in holders if one for call in analysis.scopes.dag_calls
    )


@rule("run", "The run's conf is ignored, or `'DagParam' object cannot be interpreted as an integer`")
def params_read_at_parse_time(analysis: Analysis, turn: Turn) -> Hits:
    """A param is read while the file is parsed, when there is no run and no conf."""
    code = analysis.code
    for node in _param_objects(analysis):
        up = code.parent(node)
        if (
            isinstance(up, ast.FormattedValue | ast.BinOp)
            or getattr(up, "test", None) is node
            or _is_worked_on(code, node, "")
            or getattr(up, "arg", None) in ("retries", "task_id", "pool")
        ):
            yield (
                code.place(node),
                f"`{ast.unparse(node)}` is an object that stands for a param, and this uses it as the value. "
                "Only a run has the value.",
                "Read it at run time: `{{ params.NAME }}` in a template, or `params` in a task. "
                "For one task for each item, use `.expand()`.",
            )
    for node in code.all(ast.Attribute):
        if node.attr != "params" or not _is_of_a_dag(analysis, node):
            continue
        read = code.parent(node)
        read = code.parent(read) if last_name(read) == "get" else read
        key = next(filter(None, map(text_of, inside(read, ast.Constant))), None)
        if not isinstance(read, ast.Subscript | ast.Call) or isinstance(
            getattr(read, "ctx", None), ast.Store
        ):
            continue
        pasted = isinstance(code.parent(read), ast.FormattedValue | ast.BinOp)
        if key and "params" not in code.keyword_around(node) and (pasted or key in analysis.run.conf):
            yield (
                code.place(node),
                f"`{ast.unparse(node)}` holds only the default of `{key}`, so a run's conf cannot change this.",
                f"Read it at run time: `{{{{ params.{key} }}}}` in a template, or `params[{key!r}]` in a task.",
            )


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
            # `cannot-map` explains a template that is given to `expand`.
            return last_name(code.parent(word)) in ("timedelta", "duration", *["expand"] * (not template))
    return False


@rule("run", "Python slices, compares or converts `{{ ds }}` itself, and not its value")
def python_on_template(analysis: Analysis, turn: Turn) -> Hits:
    """Python handles the template's text before Jinja has rendered it."""
    for tag in jinja.tags(turn.failure.message)[:1]:
        if not turn.lookups and not turn.failure.message.startswith(("Invalid arguments", "f-string")):
            message = (
                f"Python was given the text {analysis.show(tag)} while the file was parsed. Jinja fills it in "
                "only later, in a template field, when the task runs."
            )
            place = analysis.failure_place(turn)
            statement = analysis.code.statement(place)
            if statement and getattr(analysis.code.function_around(statement), "name", "") == "__init__":
                yield (
                    place,
                    message,
                    "Only store the argument in `__init__`, and work on it in `execute`.",
                    "template-fields",
                )
            else:
                yield _literal_passed(analysis, turn, tag) or place, message, _TOO_EARLY_FIX
    if "{{" not in analysis.literals:
        return
    code = analysis.code
    for literal, text in code.strings.items():
        # Editing the text around the tags is fine. A `replace` that finds nothing was meant for the rendered value.
        if "{{" not in text or not (
            jinja.is_one_expression(text) or last_name(code.parent(literal)) == "replace"
        ):
            continue
        scope = code.function_around(literal)
        for use in (use for use in with_aliases(analysis, [literal]) if code.function_around(use) is scope):
            if _is_worked_on(code, use, text) and jinja.tags(text):
                yield (
                    code.place(use),
                    f"Python works on the text {analysis.show(text)} itself here, because Jinja has not rendered it.",
                    _TOO_EARLY_FIX,
                )


def _literal_passed(analysis: Analysis, turn: Turn, tag: str) -> Place | None:
    """The literal in the statement that failed, or the one that is given to a call of a `python_callable`."""
    called = (word.value for word in analysis.code.keywords("python_callable"))
    holders = [analysis.code.statement(analysis.failure_place(turn)), *called]
    literals = (node for holder in holders for node in inside(holder, ast.Constant))
    return next((analysis.line_in(node, tag) for node in literals if tag in (text_of(node) or "")), None)


@rule("run", "`'retries' type must be int, not str`")
def template_in_a_setting(analysis: Analysis, turn: Turn) -> Hits:
    """Settings such as `retries` and `timeout` are used at parse time, and are never rendered."""
    statement = analysis.code.statement(analysis.failure_place(turn)) if turn.failure.type else None
    for word in inside(statement, ast.keyword):
        tags = [
            tag for value in analysis.scopes.values_of(word.value) for tag in jinja.tags(text_of(value) or "")
        ]
        if tags and re.search(rf"\b{word.arg}\b.*(must|should)", turn.failure.message):
            yield (
                analysis.code.place(word),
                f"`{word.arg}` is not a template field, so Airflow got the text {analysis.show(tags[0])}.",
                "Give it a plain value. It has to be known when the file is parsed.",
            )


@rule("task", "`'DS' is undefined`, though you wrote `{{ ds }}`")
def constructor_changes_template(analysis: Analysis, turn: Turn) -> Hits:
    """`__init__` changes a template field's text, and with it the Jinja that has yet to be rendered."""
    task, code = turn.task, analysis.code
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
                effect = f"turned {analysis.show(written[0])} into {analysis.show(stored)}"
            elif last_name(value) in _TEXT_METHODS:
                effect = f"works on the text {analysis.show(written[0])}, and not on its value"
            else:
                continue
            yield (
                code.place(target),
                f"`__init__` runs before rendering, so this {effect}.",
                f"Only store it here, as `self.{field} = {field}`, and do the work in `execute`.",
            )
