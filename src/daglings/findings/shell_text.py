"""Run-time text that broke or ran in the shell."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from daglings.findings.case import Case
from daglings.findings.code import inside
from daglings.findings.evidence import Rendering, Site, Turn
from daglings.findings.kind import Hits, finding
from daglings.findings.quoting import active_positions
from daglings.findings.values import expression_for, origin, parts, pasted
from daglings.record import Place

_SYNTAX_ERROR = re.compile("syntax error|unexpected EOF|command not found|bad substitution")


def command_place(case: Case, turn: Turn, position: int, fragment: str) -> Place | None:
    """The template's line for a position in the rendered command."""
    if not (rendering := turn.command):
        return turn.task.place
    line = str(rendering.result).count("\n", 0, position) + 1
    return case.place(turn, rendering.site(line), fragment)


class _Pasted(NamedTuple):
    start: int
    text: str
    written: str
    """The expression that put it there, if that is known."""
    site: Site | None


def _pasted_values(case: Case, turn: Turn, rendering: Rendering) -> Iterator[_Pasted]:
    """What Jinja put into a command, and what the function of a `@task.bash` did."""
    for start, piece in pasted(rendering):
        written, site = expression_for(rendering, piece), rendering.site(piece.line)
        yield _Pasted(start, piece.value, written, site)
        if re.fullmatch(r"[^|]*\|\s*join[^|]*", written):
            yield from (
                _Pasted(start + at, text, written, site)
                for at, text in _outside_text(case, turn, piece.value)
            )
    source = case.code.source(case.function(turn)) if turn.function else ""
    if source and not re.search(r"quote|shlex", source):
        for at, text in _outside_text(case, turn, rendering.result):
            if text in rendering.template and text not in source:
                yield _Pasted(at, text, "", None)


def _outside_text(case: Case, turn: Turn, whole: str) -> list[tuple[int, str]]:
    values = parts([case.evidence.inputs.conf, [pull.result for pull in turn.pulls]])
    return [
        (whole.index(text), text)
        for text in values
        if isinstance(text, str) and len(text) > 2 and text in whole
    ]


def _safe_way(rendering: Rendering, written: str) -> str:
    """One environment variable cannot stand for each item of a loop."""
    item = written.strip("{}- ")
    if not re.search(rf"\bfor\s+{re.escape(item)}\s+in\b[^%\n]*%\}}", rendering.template):
        return 'Pass it in `env={"VALUE": ...}` with `append_env=True`, and write `"$VALUE"` in the command.'
    return (
        'Give the DAG `user_defined_filters={"quote": shlex.quote}`, and write '
        f"`{{{{ {item} | quote }}}}` with no other quotes round it."
    )


def _place(case: Case, turn: Turn, value: _Pasted) -> Place | None:
    if value.site:
        return case.place(turn, value.site, value.written)
    built = [*inside(case.function(turn), ast.JoinedStr), *inside(case.function(turn), ast.Return)]
    return case.code.place(next(iter(built), None))


@finding("task", 7, "Part of a value runs as a command, or bash reports a syntax error")
def value_ran_in_shell(case: Case, turn: Turn) -> Hits:
    """A value is pasted into the command, where the shell reads it as code."""
    if not (rendering := turn.command):
        return
    command = rendering.result
    suspects = [
        one for one in _pasted_values(case, turn, rendering) if re.search(r"[;|&<>()'\"`$\n#]", one.text)
    ]
    active = active_positions(command) if suspects else set()
    broke = _SYNTAX_ERROR.search("\n".join(turn.task.output))
    for value in suspects:
        start, text, written, _ = value
        acting = [char for position, char in enumerate(text.rstrip("\n"), start) if position in active]
        # A value that is a whole command was meant to run.
        is_command = re.search(r"(^|[;&|\n]|\b(then|do|eval|sh -c))\s*$", command[max(0, start - 40) : start])
        if not acting or is_command or not (source := origin(case, turn, text)):
            continue
        # The learner's own default may be shell on purpose, and a printed list may lose its quotes harmlessly.
        if broke or (source.source != "a param" and isinstance(source.value, str)):
            is_secret = source.source in ("a variable", "a connection")
            part = "part of it" if is_secret or case.show(text) == "`***`" else f"its {acting[0]!r}"
            yield (
                _place(case, turn, value),
                f"{case.show(written) if written else 'This'} pasted {'a value' if is_secret else case.show(text)} "
                f"from {source.source} into the command, and the shell read {part} as code.",
                _safe_way(rendering, written),
            )
            # Once a quote is out of step, nothing can be said of the later values.
            return


@finding("task", 7, "`No such file or directory`, for the first word of a name with a space in it")
def value_split_by_shell(case: Case, turn: Turn) -> Hits:
    """The shell splits an unquoted value at its spaces."""
    rendering = turn.command
    complaints = "\n".join(
        line for line in turn.task.output if re.search("No such file|not a directory", line)
    )
    if not rendering or not turn.shell or not complaints:
        return
    values = list(_pasted_values(case, turn, rendering))
    for name, text in (turn.shell.own_env or {}).items():
        if used := re.search(rf"\$\{{?{re.escape(name)}\b", turn.shell.command):
            line = turn.shell.command.count("\n", 0, used.start()) + 1
            values.append(_Pasted(used.start(), str(text), used[0], rendering.site(line)))
    for value in values:
        words = value.text.split()
        # A list that is joined with spaces is meant to be split.
        if len(words) < 2 or value.text in complaints or "join" in value.written:
            continue
        if any(re.search(rf"\W{re.escape(word)}\W?:", complaints) for word in (words[0], words[-1])):
            yield (
                _place(case, turn, value),
                f"The value of {case.show(value.written) if value.written else 'this'} has a space in it and is "
                f"not in quotes, so the shell took it for {len(words)} words.",
                "Put double quotes round it."
                if value.written.startswith("$")
                else _safe_way(rendering, value.written),
            )
