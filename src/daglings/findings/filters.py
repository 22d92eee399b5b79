"""A filter that does not act on what it was meant to."""

import re

from jinja2 import nodes

from daglings.findings import jinja
from daglings.findings.case import Case
from daglings.findings.evidence import Turn
from daglings.findings.kind import Hits, finding
from daglings.findings.values import expression_for, origin, pasted

_MOMENT = re.compile(r"(dag_run\.)?(logical_date|run_after|data_interval_(start|end))")


def _is_meant_for_both(pair: nodes.BinExpr, filtered: nodes.Node) -> bool:
    """A length of time cannot be formatted as a date, and a date and its text do not stand in for each other."""
    if isinstance(pair, nodes.Or):
        return all(_MOMENT.fullmatch(jinja.path(side)) for side in (pair.left, filtered))
    return jinja.path(filtered) == "macros.timedelta()"


@finding("task", 5, "`'datetime.timedelta' object has no attribute 'strftime'`, or `| ds` has no effect")
def filter_needs_brackets(case: Case, turn: Turn) -> Hits:
    """A filter takes only the value just before it, and not the whole of a sum or an `or`."""
    for rendering in turn.renderings:
        if not re.search(r"\|\s*[dt]s", rendering.template):
            continue
        for pair in jinja.tree(rendering.template).find_all((nodes.Or, nodes.Add, nodes.Sub)):
            last = pair.right
            if not isinstance(last, nodes.Filter) or last.name not in jinja.DATE_TEXTS or not last.node:
                continue
            if _is_meant_for_both(pair, last.node):
                yield (
                    case.place(turn, rendering.site(last.lineno), jinja.path(last.node).removesuffix("()")),
                    f"The `{last.name}` filter takes only what comes after the `{pair.operator}`.",
                    f"Put the whole expression in brackets: `(... {pair.operator} ...) | {last.name}`.",
                )


@finding("task", 2, "The output has `None`, in spite of a `default` filter")
def default_keeps_none(case: Case, turn: Turn) -> Hits:
    """`default` replaces only what is undefined, and `None` is a value."""
    for rendering in turn.renderings:
        for piece in (piece for _, piece in pasted(rendering) if piece.value == "None"):
            written, source = expression_for(rendering, piece), origin(case, turn, "None")
            match next(jinja.tree(written).find_all(nodes.Expr), None):
                case nodes.Filter(name="default" | "d", args=[fallback], kwargs=[]):
                    is_text = source and isinstance(source.value, str)
                    if not is_text and _is_never_none(fallback):
                        yield (
                            case.place(turn, rendering.site(piece.line), written),
                            f"{case.show(written)} gave `None`. `default` replaces only what is undefined.",
                            "Give `true` as its second argument, or use `or`. Both also replace 0 and empty text.",
                        )


def _is_never_none(fallback: nodes.Expr) -> bool:
    if isinstance(fallback, nodes.Const):
        return str(fallback.value) != "None"
    return jinja.path(fallback) in jinja.DATE_TEXTS
