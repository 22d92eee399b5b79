"""Shell commands: quoting, line breaks and the working folder."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from jinja2 import nodes

from daglings.findings.analysis import jinja
from daglings.findings.analysis.data_flow import expression_for, origin, parts, pasted
from daglings.findings.analysis.python import inside, texts_in
from daglings.findings.analysis.run import Analysis
from daglings.findings.evidence import Rendering, Turn
from daglings.findings.rule import Hits, rule
from daglings.record import Place
from daglings.shell_syntax import parse

PASS_IN_ENV = 'Pass it in `env={"VALUE": ...}` with `append_env=True`, and write `"$VALUE"` in the command.'
_SYNTAX_ERROR = re.compile("syntax error|unexpected EOF|command not found|bad substitution")
# These take a command as their arguments, so a loop may chain them on purpose.
_WRAPPERS = {"env", "flock", "nice", "nohup", "ssh", "sudo", "time", "timeout", "xargs"}
_READERS = {".", "bash", "cat", "python", "python3", "sh", "source"}
_NOT_THERE = re.compile(
    r"([\w./-]+)\W?(?: for reading)?: (?:\[Errno 2\] )?(?:No such file or directory|command not found)"
)


class _Pasted(NamedTuple):
    start: int
    text: str
    written: str
    """The expression that put it there, if that is known."""
    site: Place | None


def _pasted_values(analysis: Analysis, turn: Turn, rendering: Rendering) -> Iterator[_Pasted]:
    """What Jinja put into a command, and what the function of a `@task.bash` did."""
    for start, piece in pasted(rendering):
        written, site = expression_for(rendering, piece), rendering.site(piece.line)
        yield _Pasted(start, piece.value, written, site)
        if jinja.filters(written) == {"join"}:
            yield from (
                _Pasted(start + at, text, written, site)
                for at, text in _outside_text(analysis, turn, piece.value)
            )
    if function := turn.function and analysis.function(turn):
        # A value that `shlex.quote` wrapped has no syntax in it, so the tree clears it.
        for at, text in _outside_text(analysis, turn, rendering.result):
            if text in rendering.template and not any(text in own for own in texts_in(function)):
                yield _Pasted(at, text, "", None)


def _outside_text(analysis: Analysis, turn: Turn, whole: str) -> list[tuple[int, str]]:
    values = parts([analysis.evidence.inputs.conf, [pull.result for pull in turn.pulls]])
    return [
        (whole.index(text), text)
        for text in values
        if isinstance(text, str) and len(text) > 2 and text in whole
    ]


def _quoting_advice(rendering: Rendering, written: str) -> str:
    """The advice for passing a value safely. In a loop it differs, since `env` cannot hold each item."""
    item = written.strip("{}- ")
    if item not in (jinja.path(loop.target) for loop in jinja.tree(rendering.template).find_all(nodes.For)):
        return PASS_IN_ENV
    return (
        'Give the DAG `user_defined_filters={"quote": shlex.quote}`, and write '
        f"`{{{{ {item} | quote }}}}` with no other quotes around it."
    )


def _place(analysis: Analysis, turn: Turn, value: _Pasted) -> Place | None:
    if value.site:
        return analysis.place(turn, value.site, value.written)
    built = [*inside(analysis.function(turn), ast.JoinedStr), *inside(analysis.function(turn), ast.Return)]
    return analysis.code.place(next(iter(built), None))


@rule("task", "Part of a value runs as a command, or bash reports a syntax error")
def value_ran_in_shell(analysis: Analysis, turn: Turn) -> Hits:
    """A value is pasted into the command, where the shell reads it as code."""
    if not (rendering := turn.command):
        return
    command = rendering.result
    suspects = [
        one for one in _pasted_values(analysis, turn, rendering) if re.search(r"[;|&<>()'\"`$\n#]", one.text)
    ]
    active = parse(command).syntax if suspects else set()
    broke = _SYNTAX_ERROR.search("\n".join(turn.task.output))
    for value in suspects:
        start, text, written, _ = value
        acting = [char for position, char in enumerate(text.rstrip("\n"), start) if position in active]
        # A value that is a whole command was meant to run.
        is_command = re.search(r"(^|[;&|\n]|\b(then|do|eval|sh -c))\s*$", command[max(0, start - 40) : start])
        if not acting or is_command or not (source := origin(analysis, turn, text)):
            continue
        # The user's own default may be shell on purpose, and a printed list may lose its quotes harmlessly.
        if broke or (source.source != "a param" and isinstance(source.value, str)):
            is_secret = source.source in ("a variable", "a connection")
            part = "part of it" if is_secret or analysis.show(text) == "`***`" else f"its {acting[0]!r}"
            yield (
                _place(analysis, turn, value),
                f"{analysis.show(written) if written else 'This'} pasted "
                f"{'a value' if is_secret else analysis.show(text)} "
                f"from {source.source} into the command, and the shell read {part} as code.",
                _quoting_advice(rendering, written),
            )
            # After an unbalanced quote, the quoting of the later values is unknown.
            return


@rule("task", "`No such file or directory`, for the first word of a name with a space in it")
def value_split_by_shell(analysis: Analysis, turn: Turn) -> Hits:
    """The shell splits an unquoted value at its spaces."""
    rendering = turn.command
    complaints = "\n".join(
        line for line in turn.task.output if re.search("No such file|not a directory", line)
    )
    if not rendering or not turn.shell or not complaints:
        return
    values = list(_pasted_values(analysis, turn, rendering))
    for read in parse(turn.shell.command).reads:
        if read.name in (own := turn.shell.own_env or {}):
            line = turn.shell.command.count("\n", 0, read.position) + 1
            values.append(_Pasted(read.position, str(own[read.name]), read.text, rendering.site(line)))
    for value in values:
        words = value.text.split()
        # A list that is joined with spaces is meant to be split.
        if len(words) < 2 or value.text in complaints or "join" in jinja.filters(value.written):
            continue
        if any(re.search(rf"\W{re.escape(word)}\W?:", complaints) for word in (words[0], words[-1])):
            yield (
                _place(analysis, turn, value),
                f"The value of {analysis.show(value.written) if value.written else 'this'} has a space in it and is "
                f"not in quotes, so the shell read it as {len(words)} words.",
                "Put double quotes around it."
                if value.written.startswith("$")
                else _quoting_advice(rendering, value.written),
            )


def _starts(rendering: Rendering, text: str) -> list[int]:
    """Each position in the rendered command where this fixed text of the template starts."""
    found, position = [], 0
    for piece in rendering.pieces:
        if piece.is_fixed and piece.value == text:
            found.append(position + len(text) - len(text.lstrip()))
        position += len(str(piece.value))
    return found


@rule("task", "A loop's commands come out as one, such as `echo a echo b`")
def commands_run_together(analysis: Analysis, turn: Turn) -> Hits:
    """A Jinja loop only repeats text, and nothing in this one ends a command."""
    if not (rendering := turn.command):
        return
    command = rendering.result
    for loop in jinja.tree(rendering.template).find_all(nodes.For):
        opening = loop.body[0].nodes[0] if loop.body and isinstance(loop.body[0], nodes.Output) else None
        if not isinstance(opening, nodes.TemplateData):
            continue
        program, starts = re.match(r"\s*([\w./][\w./-]*)\s", opening.data), _starts(rendering, opening.data)
        if not program or program[1] in _WRAPPERS or len(starts) < 2:
            continue
        first, second = starts[:2]
        active = parse(command).syntax
        is_ended = any(command[at] in ";&|(\n" and at in active for at in range(first, second))
        if not is_ended and any(step.position == first for step in parse(command).commands):
            yield (
                analysis.place(turn, rendering.site(opening.lineno), program[1]),
                f"Nothing ends the command inside this loop, so the shell read every `{program[1]}` after the "
                "first as one of its arguments.",
                "End it with `;`, or with a line break that no `-` in a tag removes.",
            )


@rule("task", "`--option: command not found`, in a command that covers several lines")
def command_cut_in_two(analysis: Analysis, turn: Turn) -> Hits:
    """A line has no `\\` at its end, or a tag on a line of its own leaves a blank line after one."""
    output = "\n".join(turn.task.output)
    is_likely = turn.is_only_rendered or re.search("not found|No such file", output)
    if not (rendering := turn.command) or not is_likely:
        return
    for cut in re.finditer(r"(?:(\\)\n[ \t]*|[^\\\s][ \t]*)\n\s*(?=(\S+))", rendering.result):
        is_continued, word = cut.groups()
        if turn.is_only_rendered:
            starts = (step.position for step in parse(rendering.result).commands)
            if not (re.match(r"--?\w", word) and cut.end() in starts):
                continue
        elif not re.search(rf" {re.escape(word)}: (command not found|No such file)", output):
            continue
        if is_continued and re.search(r"\{[%#]", rendering.template):
            cause = "A tag above this leaves a blank line, which ends the command despite its `\\`."
            fix = "Trim the line break of each tag and comment that has a line to itself, as in `{%- endfor %}`."
        elif word.startswith("-"):
            cause = "The line above this ends the command."
            fix = "End each line but the last with `\\`, and leave no space or blank line after it."
        else:
            continue
        message = f"{cause} So the shell read {analysis.show(word)} as a new command."
        yield analysis.command_place(turn, cut.end(), word), message, fix
        return


def _files_wanted(turn: Turn) -> list[str]:
    """The files that a command did not find or, if it was only rendered, the first that it would read."""
    if not turn.is_only_rendered:
        # Python reports the script that it could not open by its full path.
        found = filter(None, map(_NOT_THERE.search, turn.task.output))
        return [re.sub(r"^/.*/airflowtmp[^/]*/", "", one[1]) for one in found]
    # An earlier command could make the file, or change the folder.
    steps = [step for step in turn.script.commands if step.words[0] != "set"] if turn.script else []
    program, *arguments = steps[0].words if steps else [""]
    return [word for word in (arguments[:1] if program in _READERS else [program]) if "." in word]


@rule("task", "`No such file or directory`, for a file that is there")
def relative_path_in_temporary_folder(analysis: Analysis, turn: Turn) -> Hits:
    """Each command starts in a new, empty folder."""
    if not turn.shell or turn.shell.cwd:
        return
    command = turn.shell.command
    for name in _files_wanted(turn):
        has_moved = any(step.words[-1].startswith(("/", "$")) for step in parse(command).running("cd"))
        if name.startswith("/") or name not in command or has_moved:
            continue
        plain = name.removeprefix("./")
        writers = (
            one
            for one in analysis.turns
            if one is not turn and one.script and plain in one.script.written_files
        )
        if any(file == plain or file.startswith(f"{plain}/") for file in analysis.evidence.file_names()):
            where, fix = (
                "is beside the DAG file",
                "Set `cwd=str(Path(__file__).parent)`, or use an absolute path.",
            )
            if command.strip() == name:
                fix = "Remove the space after the name, so that Airflow loads the file as a template."
        elif plain in analysis.run.files:
            where, fix = "is in the working folder", "Set `cwd` to that folder, or use an absolute path."
        elif writer := next(writers, None):
            where, fix = (
                f"was written in the folder of `{writer.task.task_id}`",
                "Give both tasks the same `cwd`.",
            )
        else:
            continue
        yield (
            analysis.command_place(turn, command.index(name), name),
            f"{analysis.show(name)} {where}, but each command starts in a new, empty folder.",
            fix,
            "template-files" if command.strip() == name else None,
        )


@rule("task", "A command gets `[a,` and `b]` for the items of a list")
def list_pasted_into_shell(analysis: Analysis, turn: Turn) -> Hits:
    """A list renders as Python writes it, with square brackets and commas, which the shell reads as text."""
    if not (rendering := turn.command) or not (script := turn.script):
        return
    for start, piece in pasted(rendering):
        source = piece.value.startswith("['") and origin(analysis, turn, piece.value)
        is_printed = any(
            one.position <= start < one.position + len(one.text) for one in script.running("echo", "printf")
        )
        if source and isinstance(source.value, list) and start + 1 in script.syntax and not is_printed:
            written = expression_for(rendering, piece)
            yield (
                analysis.place(turn, rendering.site(piece.line), written),
                f"{analysis.show(written or 'This')} is a list, so the command got its square brackets and commas too.",
                "Add `| join(' ')`, or loop over it in Jinja.",
            )
