"""Parses templates with Jinja's own parser, and lists the names that Airflow gives them."""

import ast
import contextlib
import re
from functools import lru_cache

import jinja2
from jinja2 import meta, nodes

# Each is a name in the context, and a filter too.
DATE_TEXTS = ("ds", "ds_nodash", "ts", "ts_nodash", "ts_nodash_with_tz")
DATED_NAMES = frozenset(
    {*DATE_TEXTS, "logical_date", "data_interval_start", "data_interval_end"}
    | {"prev_data_interval_start_success", "prev_data_interval_end_success"}
)
EVENT_NAMES = frozenset({"inlet_events", "outlet_events", "triggering_asset_events"})
# What to write in place of each name that Airflow 3 took out of the context.
REMOVED_NAMES = {
    "execution_date": "logical_date",
    "next_execution_date": "data_interval_end",
    "next_ds": "data_interval_end | ds",
    "next_ds_nodash": "data_interval_end | ds_nodash",
    "prev_execution_date": "prev_data_interval_start_success",
    "prev_execution_date_success": "prev_data_interval_start_success",
    "prev_ds": "prev_data_interval_start_success | ds",
    "prev_ds_nodash": "prev_data_interval_start_success | ds_nodash",
    "yesterday_ds": "macros.ds_add(ds, -1)",
    "yesterday_ds_nodash": "(logical_date - macros.timedelta(days=1)) | ds_nodash",
    "tomorrow_ds": "macros.ds_add(ds, 1)",
    "tomorrow_ds_nodash": "(logical_date + macros.timedelta(days=1)) | ds_nodash",
    "triggering_dataset_events": "triggering_asset_events",
}
# A tag that uses one of these names is meant for Airflow's Jinja, and not for another tool.
AIRFLOW_NAMES = frozenset(
    {"params", "var", "conn", "macros", "ti", "task_instance", "task", "dag", "dag_run", "run_id"}
    | DATED_NAMES
    | REMOVED_NAMES.keys()
)
# Python's functions whose filters have other names.
FILTER_FOR = {"len": "length", "str": "string", "sorted": "sort"}
# The methods through which code renders a template for itself.
RENDERERS = frozenset({"render", "render_template", "render_template_fields"})

EXPRESSION = re.compile(r"\{\{(?!\{)[-+]?(.{1,400}?)-?\}\}", re.DOTALL)
_TAG = re.compile(EXPRESSION.pattern + r"|\{%-?\s*(?:if|for\s[\w, ]+?\sin)\s(.{1,400}?)-?%\}", re.DOTALL)
_COMPARISONS = {"eq": ast.Eq, "ne": ast.NotEq, "gt": ast.Gt, "gteq": ast.GtE, "lt": ast.Lt, "lteq": ast.LtE}
_ENVIRONMENT = jinja2.Environment(extensions=["jinja2.ext.do"])


@lru_cache(maxsize=1024)
def tree(template: str) -> nodes.Template:
    """The syntax tree, which is empty if the template does not parse."""
    try:
        return _ENVIRONMENT.parse(template)
    except (jinja2.TemplateSyntaxError, RecursionError):
        return nodes.Template([])


def names(template: str) -> set[str]:
    return {node.name for node in tree(template).find_all(nodes.Name)}


def assigned_names(template: str) -> set[str]:
    return {node.name for node in tree(template).find_all(nodes.Name) if node.ctx != "load"}


def filters(template: str) -> set[str]:
    return {node.name for node in tree(template).find_all(nodes.Filter)}


def references(template: str) -> list[str]:
    """The files that a template includes, extends or imports, where their names are written out."""
    return [name for name in meta.find_referenced_templates(tree(template)) if name]


def has_raw_block(template: str) -> bool:
    with contextlib.suppress(jinja2.TemplateSyntaxError):
        return any(kind == "raw_begin" for _, kind, _ in _ENVIRONMENT.lex(template))
    return False


def as_python(template: str, line: int | None = None) -> list[ast.expr]:
    """A template's expressions, or those on one line, as Python's nodes, so that one analysis serves both."""
    roots: list[nodes.Expr] = []
    pending: list[nodes.Node] = [tree(template)]
    for node in pending:
        if not isinstance(node, nodes.Expr):
            pending += node.iter_child_nodes()
        elif not isinstance(node, nodes.TemplateData):
            roots.append(node)
    return [
        to_python(root)
        for root in roots
        if line is None or line in {one.lineno for one in (root, *root.find_all(nodes.Expr))}
    ]


def to_python(node: nodes.Node) -> ast.expr:
    found: ast.expr
    match node:
        case nodes.Name():
            found = ast.Name(node.name, ast.Load())
        case nodes.Const():
            found = ast.Constant(node.value)
        case nodes.Neg():
            found = ast.UnaryOp(ast.USub(), to_python(node.node))
        case nodes.Getattr():
            found = ast.Attribute(to_python(node.node), node.attr, ast.Load())
        case nodes.Getitem():
            found = ast.Subscript(to_python(node.node), to_python(node.arg), ast.Load())
        case nodes.Call():
            keywords = [ast.keyword(word.key, to_python(word.value)) for word in node.kwargs]
            found = ast.Call(to_python(node.node), [*map(to_python, node.args)], keywords)
        case nodes.Or() | nodes.And():
            found = ast.BoolOp(
                ast.Or() if node.operator == "or" else ast.And(),
                [to_python(node.left), to_python(node.right)],
            )
        case nodes.BinExpr():
            found = ast.BinOp(
                to_python(node.left), getattr(ast, type(node).__name__, ast.Mult)(), to_python(node.right)
            )
        case nodes.Compare(ops=[operand]) if operand.op in _COMPARISONS:
            found = ast.Compare(to_python(node.expr), [_COMPARISONS[operand.op]()], [to_python(operand.expr)])
        case nodes.List():
            found = ast.List([*map(to_python, node.items)], ast.Load())
        case _:
            # Anything else, such as a filter, becomes a call that nothing is known about.
            name = ast.Name(f"<{getattr(node, 'name', type(node).__name__)}>", ast.Load())
            found = ast.Call(name, [*map(to_python, node.iter_child_nodes())], [])
    found.lineno = node.lineno
    return found


def is_for_airflow(expression: str) -> bool:
    return not AIRFLOW_NAMES.isdisjoint(names("{{ " + expression + " }}"))


def tags(text: str) -> list[str]:
    """The tags in some text that use Airflow's context."""
    if "{{" not in text and "{%" not in text:
        return []
    return [tag[0] for tag in _TAG.finditer(text) if is_for_airflow(tag[1] or tag[2])]


def is_one_expression(template: str) -> bool:
    found = EXPRESSION.match(template.strip())
    return bool(found and found[0] == template.strip())


def path(node: nodes.Node) -> str:
    """An expression as dotted names, such as `dag_run.conf.day` or `ti.xcom_pull()`. Other parts are empty."""
    match node:
        case nodes.Name():
            return node.name
        case nodes.Getattr():
            return f"{path(node.node)}.{node.attr}"
        case nodes.Getitem(arg=nodes.Const(value=key)):
            return f"{path(node.node)}.{key}"
        case nodes.Call():
            return f"{path(node.node)}()"
    return ""


def paths(template: str) -> list[str]:
    return [path(node) for node in tree(template).find_all((nodes.Getattr, nodes.Getitem))]


def conditions(template: str) -> list[str]:
    """The path of what each `if` tests."""
    tests = [node.test for node in tree(template).find_all(nodes.If)]
    return [*map(path, tests), *(path(node.test) for node in tree(template).find_all(nodes.CondExpr))]


def hyphenated(line: str, start: str) -> str | None:
    """The whole of a name such as `gate-colour`, of which Jinja took only the start."""
    found = re.search(rf"\.({re.escape(start)}(?:-\w+)+)", line)
    return found[1] if found else None
