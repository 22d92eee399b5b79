"""Values that are not bound to their SQL query."""

import ast
import re
from collections import deque

from daglings.findings.analysis.data_flow import expression_for, origin, parts, pasted
from daglings.findings.analysis.python import last_name, text_of, texts_in
from daglings.findings.analysis.run import Analysis
from daglings.findings.analysis.values import is_a
from daglings.findings.evidence import Rendering, Turn
from daglings.findings.rule import Hits, rule

# What comes before a value, and not before the name of a table or a column.
_BEFORE_A_VALUE = re.compile(r"([=<>]|\b(LIKE|BETWEEN|AND|DATE))\s*$|\b(VALUES|IN)\s*\([^()]*$", re.I)
_STRING_OR_COMMENT = re.compile(r"""'[^'\n]*(')?|"[^"\n]*(")?|--[^\n]*|/\*.*?(?:(\*/)|\Z)""", re.S)
_SENDING = ("execute", "executemany", "run", "get_records", "get_first", "sql")
_SQL_START = re.compile(r"\s*(SELECT|INSERT|UPDATE|DELETE|WITH|CREATE)\b", re.I)
_BIND = "Write a placeholder there, and give the value separately, in the query's parameters."
_QUOTED_PLACEHOLDER = re.compile(r"'(\?|[$:]\w+|%s|%\(\w+\)s)'")


def _open_at_end(sql: str) -> str:
    """The quote, or the start of a comment, that the end of some SQL is inside. Empty if there is none."""
    # A string counts only up to the end of its line, so that one stray quote cannot hide all that follows.
    last = deque(_STRING_OR_COMMENT.finditer(sql), maxlen=1)
    return next((one[0][0] for one in last if one.end() == len(sql) and not any(one.groups())), "")


def _queries(turn: Turn) -> list[Rendering]:
    written = list(parts(turn.task.templates.get("sql")))
    return [one for one in turn.renderings if one.template in written and isinstance(one.result, str)]


@rule("task", "`unterminated string literal`, or a query gives rows that it should not")
def value_ran_as_sql(analysis: Analysis, turn: Turn) -> Hits:
    """A value is pasted between quotes, and has a quote of its own."""
    for query in _queries(turn):
        for start, piece in pasted(query):
            if (
                "'" in piece.value.replace("''", "")
                and _open_at_end(query.result[:start]) == "'"
                and (source := origin(analysis, turn, piece.value))
            ):
                written = expression_for(query, piece)
                yield (
                    analysis.place(turn, query.site(piece.line), written),
                    f"{analysis.show(written) if written else 'This'} pasted a value from {source.source} into the "
                    "query. Its `'` ended the string, and the database read the rest as SQL.",
                    "Write a placeholder there, with no quotes, and give the value in `parameters`.",
                )
                # After an unbalanced quote, the quoting of the later values is unknown.
                break


def _is_given_text_for(turn: Turn, found: re.Match[str]) -> bool:
    """Whether `parameters` has text for a named placeholder that is nowhere without its quotes."""
    given = turn.task.rendered.get("parameters")
    name = found[1].removeprefix("%(").removesuffix(")s").lstrip("$:")
    is_always_quoted = found.string.count(found[0]) == found.string.count(found[1])
    return isinstance(given, dict) and isinstance(given.get(name), str) and is_always_quoted


@rule(
    "failure", "`Parameter/argument count mismatch`, or `Incorrect number of bindings`", is_predictable=True
)
def placeholder_in_quotes(analysis: Analysis, turn: Turn) -> Hits:
    """In quotes, a placeholder is only text."""
    is_refused = re.search("count mismatch|excess parameters|number of bindings", turn.failure.message)
    if not is_refused and not turn.is_only_rendered:
        return
    for query in _queries(turn):
        for found in _QUOTED_PLACEHOLDER.finditer(query.template):
            if not is_refused and not _is_given_text_for(turn, found):
                continue
            yield (
                analysis.place(turn, query.site_at(found.start()), found[0]),
                f"`{found[0]}` is in quotes, so the database reads it as text, and has nowhere to put the value.",
                f"Write `{found[1]}` with no quotes.",
            )


def _is_unquoted(before: str, value: object, error: str) -> bool:
    """Whether the database took some text for a sum, or for a column that it did not find."""
    if not isinstance(value, str) or not _BEFORE_A_VALUE.search(before[-200:].rpartition("\n")[2]):
        return False
    is_column = re.search(rf'(column:?|at or near) "?{re.escape(value.partition(" ")[0])}\b', error, re.I)
    is_misread = re.match(r"\d{4}-\d\d\b", value) or (value[:1].isalpha() and is_column)
    return bool(is_misread) and not _open_at_end(before)


def _sent(analysis: Analysis, turn: Turn) -> list[ast.Call]:
    """The failing call, if it sent a query."""
    failure = analysis.diagnosis(turn)
    calls = failure.suspects(ast.Call) if turn.failure.type and not failure.in_template else []
    return [call for call in calls if last_name(call) in _SENDING and call.args]


@rule("task", "`Referenced column ... not found`, or a date is compared as a number")
def text_unquoted_in_sql(analysis: Analysis, turn: Turn) -> Hits:
    """Text that is pasted into a query with no quotes is read as a column's name, and a date as a subtraction."""
    effect = "is pasted into the query with no quotes, so the database does not read it as text."
    for query in _queries(turn):
        for start, piece in pasted(query):
            if _is_unquoted(query.result[:start], piece.value, turn.failure.message):
                written = expression_for(query, piece)
                yield (
                    analysis.place(turn, query.site(piece.line), written),
                    f"{analysis.show(written or piece.value)} {effect}",
                    _BIND,
                )
    for call in _sent(analysis, turn):
        before = ""
        for part in getattr(analysis.scopes.definition(call.args[0]), "values", ()):
            value = (
                analysis.diagnosis(turn).value(part.value) if isinstance(part, ast.FormattedValue) else None
            )
            if _is_unquoted(before, value, turn.failure.message):
                yield analysis.code.place(call.args[0]), f"`{ast.unparse(part.value)}` {effect}", _BIND
            before += text_of(part) or "x"


@rule("failure", '`syntax error at or near "%"`, or the parameters are counted letter by letter')
def placeholders_do_not_fit(analysis: Analysis, turn: Turn) -> Hits:
    """Each driver has its own placeholders, and takes their values in a list or a tuple."""
    sent = _sent(analysis, turn)
    for given in (
        one
        for call in sent
        for one in (*call.args[1:2], *(word.value for word in call.keywords if word.arg == "parameters"))
    ):
        if is_a(analysis.diagnosis(turn).value(given), str, int) and re.search(
            "(?i)parameter|bindings", turn.failure.message
        ):
            written = ast.unparse(given)
            yield (
                analysis.code.place(given),
                f"The query's parameters are just `{written}`. Parentheses make a tuple only if there is a comma in them.",
                f"Write `[{written}]`.",
            )
    # The database stops at the first character of a placeholder that it does not know.
    if not (refused := re.search(r'near "([%:@])|(?i:column) "s" |LINE.*%\(\w+\)s', turn.failure.message)):
        return
    sign = refused[1] or "%"
    pattern = r"%(?:\((\w+)\))?s\b" if sign == "%" else rf"(?<![\w:'])[{sign}]([A-Za-z_]\w*)"
    places = {query.template: query for query in _queries(turn)}
    sent_texts = [
        text for call in sent for value in analysis.scopes.values_of(call.args[0]) for text in texts_in(value)
    ]
    quoted = [text for text in analysis.code.strings.values() if _SQL_START.match(text)]
    for found in filter(None, (re.search(pattern, text) for text in [*places, *sent_texts] or quoted)):
        query = places.get(found.string)
        yield (
            analysis.place(turn, query.site_at(found.start()), found[0])
            if query
            else analysis.place_of(turn, found[0], found.string),
            f"This database's driver does not accept `{found[0]}` as a placeholder.",
            f"Write `${found[1]}`, with the values in a dict. Or write `?`, with the values in a list."
            if found[1]
            else "Write `?`, and give the values in a list.",
        )
        return
