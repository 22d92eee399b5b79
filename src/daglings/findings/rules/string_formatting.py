"""Python's f-strings, `.format()` and `%` mixed up with Jinja's braces."""

import ast
import re

from daglings.findings.analysis import jinja
from daglings.findings.analysis.data_flow import task_text, unprotected_literal
from daglings.findings.analysis.python import Code, calls_to, inside, last_name, mentioned, text_of, texts_in
from daglings.findings.analysis.run import Analysis
from daglings.findings.evidence import Turn
from daglings.findings.rule import Hits, rule
from daglings.linting import lint
from daglings.record import Place

_PLACEHOLDER = re.compile(r"""(?<![{$%])\{([A-Za-z_]\w*)(?:[.\[][\w.\[\]'"()]*)?(?::[^{}\s]*)?\}(?!\})""")
_SINGLE = re.compile(r"(?<![{$])\{(\s*\(*(\w+)[^{}\n]{0,200})\}")


def _single_braced(text: str) -> list[re.Match[str]]:
    found = _SINGLE.finditer(jinja.EXPRESSION.sub("", text))
    return [match for match in found if match[2] in jinja.AIRFLOW_NAMES and jinja.is_for_airflow(match[1])]


def _formatted(analysis: Analysis) -> dict[ast.expr, str]:
    """The strings in which Python interprets braces, each with the kind of formatting."""
    code = analysis.code
    found: dict[ast.expr, str] = dict.fromkeys(code.all(ast.JoinedStr), "The f-string")
    methods = (node for node in code.all(ast.Attribute) if node.attr in ("format", "format_map"))
    subjects = (subject for method in methods for subject in analysis.scopes.values_of(method.value))
    return found | {node: "`.format()`" for subject in subjects for node in inside(subject, ast.Constant)}


def _is_plain(analysis: Analysis, node: ast.Constant) -> bool:
    return node not in _formatted(analysis) and not isinstance(analysis.code.parent(node), ast.JoinedStr)


def _is_filled_in_by_the_task(analysis: Analysis, turn: Turn, name: str) -> bool:
    calls = [call for one in analysis.own_code(turn) for call in calls_to(one, "format", "format_map")]
    given = {word.arg for call in calls for word in call.keywords}
    return not given.isdisjoint((name, None)) or "format_map" in map(last_name, calls)


def _formatting_source(analysis: Analysis, left: re.Match[str]) -> tuple[ast.expr, str] | None:
    """The string that Python reduced to single braces, and its kind of formatting."""
    for node, reader in _formatted(analysis).items():
        # Python has already halved an f-string's braces, and has not halved those of a literal joined to it.
        starts = (start for part in texts_in(node) for start in re.findall(r"(?<!\{)\{+[^{}]+", part))
        halved = (start if isinstance(node, ast.JoinedStr) else start[1:] for start in starts)
        if any(left[0].startswith(start) and left[2] in start for start in halved):
            return node, reader
    return None


@rule("task", "The output has `{ ds }`, with single braces")
def braces_eaten(analysis: Analysis, turn: Turn) -> Hits:
    """An f-string or `.format()` turned `{{` into `{`."""
    texts = [rendering.template for rendering in turn.renderings] + [held.text for held in turn.held]
    if turn.task.operator == "@task.bash":
        commands = analysis.code.returned(analysis.unexecuted_function(turn))
        texts += [text for one in commands if isinstance(one, ast.JoinedStr) for text in texts_in(one)]
    for match in (match for text in [*texts, task_text(turn)] for match in _single_braced(text)):
        if not (source := _formatting_source(analysis, match)):
            continue
        if match[0] not in task_text(turn) and _is_filled_in_by_the_task(analysis, turn, match[2]):
            continue
        node, reader = source
        expression = match[1].strip()
        message = f"{reader} turned {analysis.show('{' + match[0] + '}')} into {analysis.show(match[0])}"
        if any(match[0] in text for text in texts):
            message += " before Jinja saw it."
            fix = f"Use a plain string for the Jinja, or double its braces: `{{{{{{{{ {expression} }}}}}}}}`."
        else:
            message += ", and Jinja does not render this string."
            fix = (
                f"Take `{match[2]}` from the context, as an argument of the function, and use single braces."
            )
        yield (
            analysis.line_in(node, "{" + match[0], "{{" + match[1][: match.end(2) - match.start(1)]),
            message,
            fix,
        )


@rule("task", "The output has `{ds}`, just as you wrote it")
def single_braces(analysis: Analysis, turn: Turn) -> Hits:
    """Jinja needs two braces on each side."""
    for rendering in turn.renderings:
        for match in _single_braced(rendering.template):
            node = analysis.literal(turn, match[0], rendering.template)
            # The task may fill it in for itself, so it has to have come out unchanged.
            if node and _is_plain(analysis, node) and match[0] in task_text(turn):
                yield (
                    analysis.line_in(node, match[0]),
                    f"{analysis.show(match[0])} has single braces, so Jinja left it as text.",
                    f"Write `{{{{ {match[1].strip()} }}}}`.",
                )


def _unfilled(analysis: Analysis, node: ast.Constant, text: str) -> re.Match[str] | None:
    """The first placeholder in a plain string that names one of the user's values."""
    found = (one for one in _PLACEHOLDER.finditer(text) if analysis.scopes.bindings(one[1], node))
    first = next(found, None)
    return first if first and _is_plain(analysis, node) else None


@rule("run", "The output, or a request, has `{NAME}` and not the value of your Python name")
def missing_f(analysis: Analysis, turn: Turn) -> Hits:
    """Python fills in single braces only in an f-string."""
    code = analysis.code
    for node, text in code.strings.items():
        if "{" not in text or not (found := _unfilled(analysis, node, text)):
            continue
        place, name = analysis.line_in(node, found[0]), found[1]
        message = f"`{found[0]}` is in a plain string, so Python did not fill it in."
        shown = next((one for one in analysis.turns if found[0] in task_text(one)), None)
        if shown and not unprotected_literal(analysis, shown, found[0], text):
            continue
        if any(text in template for template in analysis.templates):
            fix = f'Pass it in with `params={{"{name}": {name}}}`, or put just that part of the text in an f-string.'
            yield place if shown else None, message, fix
        elif shown or found[0] in turn.failure.message or _is_meant_now(analysis, node, found):
            yield place, message, "Put an `f` before the opening quote."


def _is_meant_now(analysis: Analysis, node: ast.Constant, found: re.Match[str]) -> bool:
    """Whether a string is to be used as it stands. One that is kept in a name may be filled in later."""
    code = analysis.code
    if isinstance(code.parent(node), ast.Assign | ast.AnnAssign | ast.arguments) and not code.function_around(
        node
    ):
        return False
    # ruff looks only at bare names. `{row.name}` in a function that has a `row` is just as clear.
    if found[0].startswith((f"{{{found[1]}.", f"{{{found[1]}[")):
        return not jinja.is_for_airflow(found[1]) and code.function_around(node) is not None
    reports = lint(analysis.evidence.modules[code.file(node)], "--preview", "--select=RUF027")
    return any(report.line == node.lineno for report in reports)


def _tag_in_broken_f_string(code: Code, end: Place) -> Place | None:
    """Finds the tag by text: the file does not parse, and Python may report the string's last line."""
    found = None
    for number in range(end.line, 0, -1):
        line = code.line(Place(end.file, number))
        found = Place(end.file, number) if re.search(r"(?<!\{)\{%", line) else found
        if re.search(r"\bf['\"]", line):
            return found
    return None


@rule("failure", "`KeyError: '% for ...'`, `unsupported format character`, or an f-string's `SyntaxError`")
def formatting_met_jinja(analysis: Analysis, turn: Turn) -> Hits:
    """Python's string formatting read a `{% ... %}` tag as its own."""
    failure, code = turn.failure, analysis.code
    if not failure.site or failure.site.template is not None:
        return
    place = analysis.failure_place(turn)
    operands = [
        node.left for node in inside(code.statement(place), ast.BinOp) if isinstance(node.op, ast.Mod)
    ]
    has_tag = any(
        "{%" in (text_of(value) or "") for operand in operands for value in analysis.scopes.values_of(operand)
    )
    if failure.type == "SyntaxError" and "f-string" in failure.message and place:
        reader, place = "The f-string", _tag_in_broken_f_string(code, place)
    elif (
        failure.type == "KeyError"
        and failure.message[1:2] == "%"
        and "format" in mentioned(code.statement(place))
    ):
        reader = "`.format()`"
    elif has_tag and re.search("format|real number", failure.message):
        reader = "The `%` operator"
    else:
        return
    yield (
        place,
        f"{reader} tried to read a Jinja `{{% ... %}}` tag as a placeholder of its own.",
        "Keep the template a plain string, and pass the Python value in through `params`.",
    )


@rule("failure", "`SyntaxError`, on a line with a template in it")
def quotes_end_the_string(analysis: Analysis, turn: Turn) -> Hits:
    """A quote inside the template is the same as those around the Python string, so it ends the string."""
    place = analysis.failure_place(turn) if turn.failure.type == "SyntaxError" else None
    # The file has no syntax tree, so the line is all there is.
    if found := re.search(
        r"""[=(:,]\s*(["'])(?:(?!\1).|\}\})*?\{[{%](?:(?!\}\}|%\})[^"'\\])*\1.*[}%]\}""",
        analysis.code.line(place),
    ):
        other = "single" if found[1] == '"' else "double"
        yield (
            place,
            f"The `{found[1]}` inside the template ends the Python string.",
            f"Use {other} quotes inside the template.",
        )
