"""Templates that render without an error, but give the wrong value or the wrong type."""

import ast
import re

from jinja2 import nodes

from daglings.findings.analysis import jinja
from daglings.findings.analysis.data_flow import expression_for, origin, pasted, receivers, task_text
from daglings.findings.analysis.origins import Origin, input_origin
from daglings.findings.analysis.python import inside, last_name
from daglings.findings.analysis.run import Analysis
from daglings.findings.analysis.values import from_json, input_read, is_known, noun
from daglings.findings.evidence import Turn
from daglings.findings.rule import Hits, rule

_MOMENT = re.compile(r"(dag_run\.)?(logical_date|run_after|data_interval_(start|end))")
_WALKERS = {"len", "sum", "sorted", "list", "set", "enumerate", "zip", "max", "min", "join", "reversed"}


def _is_meant_for_both(pair: nodes.BinExpr, filtered: nodes.Node) -> bool:
    """Whether a date filter on the right side of a sum or an `or` was meant for the whole expression."""
    if isinstance(pair, nodes.Or):
        return all(_MOMENT.fullmatch(jinja.path(side)) for side in (pair.left, filtered))
    return jinja.path(filtered) == "macros.timedelta()"


@rule("task", "`'datetime.timedelta' object has no attribute 'strftime'`, or `| ds` has no effect")
def filter_needs_brackets(analysis: Analysis, turn: Turn) -> Hits:
    """A filter takes only the value just before it, and not the whole of a sum or an `or`."""
    for rendering in turn.renderings:
        for pair in jinja.tree(rendering.template).find_all((nodes.Or, nodes.Add, nodes.Sub)):
            last = pair.right
            if not isinstance(last, nodes.Filter) or last.name not in jinja.DATE_TEXTS or not last.node:
                continue
            if _is_meant_for_both(pair, last.node):
                yield (
                    analysis.place(
                        turn, rendering.site(last.lineno), jinja.path(last.node).removesuffix("()")
                    ),
                    f"The `{last.name}` filter takes only what comes after the `{pair.operator}`.",
                    f"Put the whole expression in parentheses: `(... {pair.operator} ...) | {last.name}`.",
                )


@rule("task", "The output has `None`, despite a `default` filter")
def default_keeps_none(analysis: Analysis, turn: Turn) -> Hits:
    """`default` replaces only what is undefined, and `None` is a value."""
    for rendering in turn.renderings:
        for piece in (piece for _, piece in pasted(rendering) if piece.value == "None"):
            written, source = expression_for(rendering, piece), origin(analysis, turn, "None")
            match next(jinja.tree(written).find_all(nodes.Expr), None):
                case nodes.Filter(name="default" | "d", args=[fallback], kwargs=[]):
                    is_text = source and isinstance(source.value, str)
                    if not is_text and _is_never_none(fallback):
                        yield (
                            analysis.place(turn, rendering.site(piece.line), written),
                            f"{analysis.show(written)} gave `None`. `default` replaces only what is undefined.",
                            "Give `true` as its second argument, or use `or`. Both also replace 0 and empty text.",
                        )


def _is_never_none(fallback: nodes.Expr) -> bool:
    if isinstance(fallback, nodes.Const):
        return str(fallback.value) != "None"
    return jinja.path(fallback) in jinja.DATE_TEXTS


def _value_behind(analysis: Analysis, turn: Turn, template: str, text: str) -> object:
    """The value of an expression, before rendering turned it into this text."""
    match next(jinja.tree(template).find_all(nodes.Expr), None):
        case nodes.Filter(name="tojson" | "pprint" | "string"):
            return text
        case nodes.Filter(name="int" | "float" | "length" | "sum" | "round") | nodes.Mul() | nodes.Sub():
            return value if is_known(value := from_json(text)) else text
    if source := origin(analysis, turn, text):
        return source.value
    # A filter made it, and the brackets show what it was.
    return {"[]": [], "{}": {}}.get(text[:1] + text[-1:], text)


def _needs_the_value(up: ast.AST | None, use: ast.expr, value: object) -> bool:
    """Whether a use, with this parent, gives a different result with no error when it gets text for the value."""
    is_many, is_number = isinstance(value, list | tuple | dict), type(value) in (int, float)
    match up:
        case ast.For(iter=subject) | ast.comprehension(iter=subject):
            return is_many and subject is use
        case ast.Subscript(value=subject, slice=key):
            return is_many and subject is use and not isinstance(key, ast.Slice)
        case ast.Call():
            return is_many and last_name(up) in _WALKERS
        case ast.If(test=subject) | ast.IfExp(test=subject) | ast.UnaryOp(op=ast.Not(), operand=subject):
            return subject is use and (isinstance(value, bool) or value is None)
        case ast.BinOp(op=ast.Mult()):
            return is_number
        case ast.BinOp(op=ast.Add(), left=ast.Name(id=left), right=ast.Name(id=right)):
            return is_number and left == right
        case ast.Compare(comparators=[ast.Constant(value=other)]):
            return not isinstance(other, str) and (other is not None or value is None)
    return False


@rule("task", "`Expecting property name enclosed in double quotes`")
def repr_not_json(analysis: Analysis, turn: Turn) -> Hits:
    """A dict or a list renders as Python writes it, with single quotes, which is not JSON."""
    for rendering in turn.renderings:
        for _, piece in pasted(rendering):
            text = piece.value
            if not text.startswith(("{'", "[")) or not re.search(r"'|True|False|None", text):
                continue
            refused = turn.failure.type == "JSONDecodeError" and text in turn.failure.subject
            if not refused and not (
                turn.shell
                and re.search("JSONDecodeError|Expecting (property|value)|parse error", task_text(turn))
            ):
                continue
            if (source := origin(analysis, turn, text)) and not isinstance(source.value, str):
                written = expression_for(rendering, piece)
                yield (
                    analysis.place(turn, rendering.site(piece.line), written),
                    f"{analysis.show(written or 'The expression')} renders {noun(source.value)} as "
                    "Python writes it, and that is not JSON.",
                    "Add the `tojson` filter at the end of the expression.",
                )


@rule("task", "A list arrives as a string: `len` counts letters, and a loop goes letter by letter")
def rendered_to_text(analysis: Analysis, turn: Turn) -> Hits:
    """A template gives text, whatever the type of the value in it."""
    operation = analysis.diagnosis(turn).operation if turn.failure.site else None
    failed_on = operation and operation.operand.value
    for rendering in turn.renderings if turn.function or not turn.shell else ():
        text, template = rendering.result, rendering.template
        if not isinstance(text, str) or rendering.native or not jinja.is_one_expression(template):
            continue
        if isinstance(value := _value_behind(analysis, turn, template, text), str):
            continue
        uses = receivers(analysis, turn, template)
        broke = type(failed_on) is str and failed_on == text
        if broke or any(_needs_the_value(analysis.code.parent(use), use, value) for use in uses):
            yield (
                analysis.place(turn, rendering.site(), template.strip()),
                f"{analysis.show(template)} is {noun(value)}, but a template always renders to text.",
                "Set `render_template_as_native_obj=True` on the task or the DAG, or read the value from the context.",
            )


@rule("task", "`5 * 2` gives `55`, or a variable that holds `false` switches something on")
def text_not_converted(analysis: Analysis, turn: Turn) -> Hits:
    """A variable, or a conf value in quotes, is text. Text is repeated by `*`, equals no number, and counts as true."""
    given = [*turn.params.values(), *analysis.run.conf.values(), *(one.value for one in turn.lookups)]
    meanings = {text: from_json(text.lower()) for text in given if type(text) is str and len(text) < 20}
    if not (meant := {text: value for text, value in meanings.items() if type(value) in (bool, int, float)}):
        return
    nodes_and_sites = analysis.expressions_of(turn)
    parents = {child: node for node, _ in nodes_and_sites for child in ast.iter_child_nodes(node)}
    for node, site in nodes_and_sites:
        read = node if site else analysis.scopes.definition(node)
        if type(text := input_read(read, turn, analysis.run.conf)) is not str or text not in meant:
            continue
        written, up = ast.unparse(node), parents.get(node) or analysis.code.parent(node)
        up = ast.If(node, [], []) if site and written in jinja.conditions(site.template or "") else up
        value = (
            False if meant[text] == 0 and turn.lookups and isinstance(up, ast.If | ast.IfExp) else meant[text]
        )
        if value is not True and _needs_the_value(up, node, value):
            source = input_origin(analysis, turn, text, bool(site)) or Origin()
            effect = (
                "any text counts as true, whatever it says" if value is False else "this uses it as a number"
            )
            way = (
                "Compare it with the text that means yes"
                if value is False
                else "Convert it first, with `int`"
            )
            yield (
                analysis.place(turn, site, last_name(node)) if site else analysis.code.place(node),
                f"`{written}` is text, and {effect}. {source.words}",
                f"{way}. {source.fix}".strip(),
            )


@rule("task", "With native rendering, `1.10` becomes `1.1`, or `ds_nodash` becomes a number")
def native_changed_type(analysis: Analysis, turn: Turn) -> Hits:
    """Native rendering reads any text that looks like a Python literal as one."""
    for rendering in turn.renderings:
        value, template = rendering.result, rendering.template
        if not rendering.native or not rendering.pieces or isinstance(value, str):
            continue
        if not all(isinstance(piece.value, str) for piece in rendering.pieces):
            continue
        text, kind = "".join(piece.value for piece in rendering.pieces), type(value).__name__
        uses = receivers(analysis, turn, template)
        as_number = any(
            isinstance(up := analysis.code.parent(use), ast.BinOp | ast.Compare)
            or last_name(up) in ("float", "round")
            for use in uses
        )
        lossy = (
            isinstance(value, int | float)
            and str(value) != text.strip()
            and not as_number
            and jinja.filters(template).isdisjoint(("tojson", "pprint"))
        )
        failed_at = analysis.code.statement(analysis.failure_place(turn)) if turn.failure.site else None
        is_culprit = not failed_at or any(use in inside(failed_at, ast.expr) for use in uses)
        broke = turn.failure.type in ("TypeError", "AttributeError") and re.search(
            rf"\b{kind}\b", turn.failure.message
        )
        if lossy or (broke and is_culprit):
            yield (
                analysis.place(turn, rendering.site(), template.strip()),
                f"{analysis.show(template)} gave text, and native rendering read that as {noun(value)}"
                + (
                    f": {analysis.show(text)} became {analysis.show(value)}."
                    if lossy and not turn.lookups
                    else "."
                ),
                ("Add the `pprint` filter" if "{{" in template else "Wrap it in `literal()`")
                + " to keep it as text, or turn native rendering off for this task.",
            )
