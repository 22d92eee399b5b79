"""A template that joins two commands, or cuts one in two."""

import re

from jinja2 import nodes

from daglings.findings import jinja
from daglings.findings.case import Case
from daglings.findings.evidence import Rendering, Turn
from daglings.findings.kind import Hits, finding
from daglings.findings.quoting import active_positions, commands
from daglings.findings.shell_text import command_place

# These take a command as their arguments, so a loop may chain them on purpose.
_WRAPPERS = {"env", "flock", "nice", "nohup", "ssh", "sudo", "time", "timeout", "xargs"}


def _starts(rendering: Rendering, text: str) -> list[int]:
    """Where the first word of some of the template's own text stands, each time that it was written out."""
    found, position = [], 0
    for piece in rendering.pieces:
        if piece.is_fixed and piece.value == text:
            found.append(position + len(text) - len(text.lstrip()))
        position += len(str(piece.value))
    return found


@finding("task", 3, "A loop's commands come out as one, such as `echo a echo b`")
def commands_run_together(case: Case, turn: Turn) -> Hits:
    """A Jinja loop only repeats text, and nothing in this one ends a command."""
    if not (rendering := turn.command) or "endfor" not in rendering.template:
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
        active = active_positions(command)
        is_ended = any(command[at] in ";&|(\n" and at in active for at in range(first, second))
        if not is_ended and any(step.position == first for step in commands(command)):
            yield (
                case.place(turn, rendering.site(opening.lineno), program[1]),
                f"Nothing ends the command inside this loop, so the shell read every `{program[1]}` after the "
                "first as one of its arguments.",
                "End it with `;`, or with a line break that no `-` in a tag trims away.",
            )


@finding("task", 4, "`--option: command not found`, in a command that covers several lines")
def command_cut_in_two(case: Case, turn: Turn) -> Hits:
    """A line has no `\\` at its end, or a tag on a line of its own leaves a blank line after one."""
    output = "\n".join(turn.task.output)
    if not (rendering := turn.command) or not re.search("not found|No such file", output):
        return
    for cut in re.finditer(r"(?:(\\)\n[ \t]*|[^\\\s][ \t]*)\n\s*(?=(\S+))", rendering.result):
        is_continued, word = cut.groups()
        if not re.search(rf" {re.escape(word)}: (command not found|No such file)", output):
            continue
        if is_continued and re.search(r"\{[%#]", rendering.template):
            cause = "A tag above this leaves a blank line, which ends the command in spite of its `\\`."
            fix = "Trim the line break of each tag and comment that has a line to itself, as in `{%- endfor %}`."
        elif word.startswith("-"):
            cause = "The line above this ends the command."
            fix = "End each line but the last with `\\`, and leave no space or blank line after it."
        else:
            continue
        message = f"{cause} So the shell took {case.show(word)} for a new one."
        yield command_place(case, turn, cut.end(), word), message, fix
        return
