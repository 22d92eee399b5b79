"""Follows a value: where a template got it from, and where the task's code then used it."""

import ast
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from daglings.findings.analysis import jinja
from daglings.findings.analysis.python import inside, last_name, parameters
from daglings.findings.analysis.run import Analysis, class_name
from daglings.findings.evidence import Piece, Rendering, Turn
from daglings.shell_syntax import parse

_MOST_PARTS = 2000


class ValueSource(NamedTuple):
    source: str
    value: Any


def parts(value: Any) -> Iterator[Any]:
    """A value and the values nested in it, the outer ones first, up to a fixed number."""
    found = [value]
    for part in found:
        yield part
        if isinstance(part, dict | list | tuple):
            found += islice(part.values() if isinstance(part, dict) else part, _MOST_PARTS - len(found))


def origin(analysis: Analysis, turn: Turn, text: str) -> ValueSource | None:
    """The XCom, variable, connection, conf or param that has this text as its value."""
    sources = [
        *(("an XCom", pull.result) for pull in turn.pulls),
        *((f"a {lookup.what}", lookup.value) for lookup in turn.lookups if lookup.found),
        ("the run's conf", analysis.evidence.inputs.conf),
        ("a param", turn.params),
    ]
    found = (ValueSource(name, part) for name, value in sources for part in parts(value) if str(part) == text)
    return next(found, None)


def pasted(rendering: Rendering) -> Iterator[tuple[int, Piece]]:
    """The text that a template's expressions produced, each piece with its position in the result."""
    position = 0
    for piece in rendering.pieces:
        if isinstance(piece.value, str) and not piece.is_fixed:
            yield position, piece
        position += len(str(piece.value))


def expression_for(rendering: Rendering, piece: Piece) -> str:
    """The Jinja expression that produced a piece, or nothing if its line has several candidates."""
    line = rendering.site(piece.line).text
    found = [match[0] for match in jinja.EXPRESSION.finditer(line)]
    on_line = [other for _, other in pasted(rendering) if other.line == piece.line]
    if len(found) == len(on_line):
        return found[on_line.index(piece)]
    return found[0] if len(found) == 1 else ""


def receivers(analysis: Analysis, turn: Turn, given: str) -> list[ast.expr]:
    """The places where a task's code reads the argument that was written with this text in it."""
    found: list[ast.expr] = []
    function = analysis.function(turn)
    for field, written in turn.task.templates.items():
        if function and turn.function and isinstance(written, list | dict):
            names = [parameter.arg for parameter in parameters(function)]
            pairs = written.items() if isinstance(written, dict) else zip(names, written, strict=False)
            for name in (name for name, value in pairs if isinstance(value, str) and given in value):
                uses = [node for node in inside(function, ast.Name) if node.id == name]
                # Once it is assigned to, the name may hold something else.
                found += uses if all(isinstance(node.ctx, ast.Load) for node in uses) else []
                keyed = inside(function, ast.Subscript)
                found += [node for node in keyed if getattr(node.slice, "value", None) == name]
        elif isinstance(written, str) and given in written:
            owner = class_name(turn.task)
            if len(analysis.code.attribute_uses(owner, field, ast.Store)) == 1:
                found += analysis.code.attribute_uses(owner, field, ast.Load)
    return with_aliases(analysis, found)


def with_aliases(analysis: Analysis, uses: list[ast.expr]) -> list[ast.expr]:
    """These uses of a value, and the uses of each name or parameter that it is handed on to."""
    code, found = analysis.code, list(uses)
    for use in found:
        holder: ast.AST | None = None
        match code.parent(use):
            case ast.Assign(targets=[ast.Name() as holder]):
                pass
            case ast.Call() as call if use in call.args and (function := analysis.called_function(call)):
                # A task's function gets what Airflow makes of the argument, and not the argument itself.
                if analysis.task_called(call):
                    continue
                named = [one for one in parameters(function) if one.arg != "self"]
                holder = next(iter(named[call.args.index(use) :]), None)
        reads = code.reads(getattr(holder, "arg", None) or last_name(holder))
        found += [
            one for one in reads if analysis.scopes.bindings(one.id, one) == [holder] and one not in found
        ]
    return found


def task_text(turn: Turn) -> str:
    """A task's output, XComs and error message, as one text. If it was only rendered, its command or its SQL."""
    command = turn.shell.command if turn.shell and turn.is_only_rendered else ""
    # Braces in another language's code mean something there.
    for program in parse(command).embedded_programs if "{" in command else ():
        command = command.replace(program, "")
    sent = [command, turn.task.rendered.get("sql")]
    values = (
        part for part in parts(sent if turn.is_only_rendered else turn.task.xcom) if isinstance(part, str)
    )
    return "\n".join([*turn.task.output, *values, turn.failure.message])


def unprotected_literal(analysis: Analysis, turn: Turn, tag: str, whole: str) -> ast.Constant | None:
    """The string literal that holds a tag, unless `raw` or `literal()` stops it from being rendered."""
    node = analysis.literal(turn, tag, whole)
    if node is None or jinja.has_raw_block(analysis.code.strings[node]):
        return None
    holders = {last_name(up.targets[0]) for up in analysis.code.ancestors(node) if isinstance(up, ast.Assign)}
    for mark in (
        call for call in analysis.code.all(ast.Call) if last_name(call) in ("literal", "LiteralValue")
    ):
        if node in inside(mark, ast.Constant) or holders & {name.id for name in inside(mark, ast.Name)}:
            return None
    return node
