"""Shell variables that are empty, are never expanded, or are set in the wrong way."""

import ast
import re

from daglings.findings.analysis import jinja
from daglings.findings.analysis.data_flow import expression_for, pasted, unprotected_literal
from daglings.findings.analysis.names import closest
from daglings.findings.analysis.run import Analysis
from daglings.findings.evidence import Turn
from daglings.findings.rule import Hits, rule
from daglings.shell_syntax import SimpleCommand, VariableRead

_SET_BY_BASH = {"PATH", "PWD", "OLDPWD", "SHELL", "SHLVL", "TERM", "HOSTNAME", "UID"}
_SET_BY_BASH |= {"IFS", "RANDOM", "SECONDS", "_"}
# These take a variable's name, and not its value.
_TAKE_NAMES = ("printenv", "env", "grep", "read", "declare")


def _outside_reads(turn: Turn) -> list[VariableRead]:
    """The variables that the command expects to be given."""
    if not (script := turn.script):
        return []
    # A `$` that came in with a pasted value is another mistake.
    written = turn.command.template if turn.command else script.text
    own = script.assigned | _SET_BY_BASH | set((turn.shell and turn.shell.own_env) or ())
    return [
        one for one in script.reads if not one.has_fallback and one.name not in own and one.text in written
    ]


def _printing(turn: Turn) -> list[SimpleCommand]:
    """In a task that was only rendered, the commands whose arguments would be its output."""
    found = turn.script.running("echo", "printf") if turn.is_only_rendered and turn.script else []
    return [command for command in found if command.following != "|" and not command.is_redirected]


def _given(analysis: Analysis, turn: Turn) -> set[str]:
    """The variables that were set for this task or this run."""
    return {*((turn.shell and turn.shell.own_env) or ()), *analysis.evidence.inputs.env}


@rule("task", "`day: command not found`, for `day = ...`; or `[1: command not found`")
def shell_spacing(analysis: Analysis, turn: Turn) -> Hits:
    """Bash allows no space around the `=` of an assignment, and needs one inside each `[` and `]`."""
    output = "\n".join(turn.task.output)
    is_likely = turn.is_only_rendered or re.search("command not found|missing `]", output)
    if not turn.shell or not is_likely or not (script := turn.script):
        return
    # With no output, only a later `$name` shows that an assignment was meant.
    meant = {read.name for read in script.reads} - _SET_BY_BASH if turn.is_only_rendered else set()
    for command in script.commands:
        name, *rest = command.words
        failed = f"{name}: command not found" in output
        if name.isidentifier() and rest and rest[0].startswith("=") and (failed or name in meant):
            message = f"With a space before `=`, Bash reads `{name}` as a command, and sets nothing."
        elif (empty := re.match(r"(\w+)=\s", command.text)) and (failed or empty[1] in meant):
            name, message = empty[1], "With a space after `=`, Bash reads the value as a command."
        else:
            continue
        yield (
            analysis.command_place(turn, command.position, name),
            message,
            f"Write `{name}=...`, with no spaces.",
        )
    for test in script.all("test_command"):
        if re.search(r"^\[+[^\s\[]|[^\s\]]\]+$", script.source(test)):
            yield (
                analysis.command_place(turn, test.start_byte, "["),
                "`[` is a command, and `]` is its last argument. Each must be a word of its own.",
                "Put a space after `[` and before `]`.",
            )


@rule("task", "An environment variable is empty once you pass `env`")
def env_replaces_environment(analysis: Analysis, turn: Turn) -> Hits:
    """`env` is the command's whole environment unless `append_env=True`."""
    if turn.shell and turn.shell.own_env is not None and not turn.task.settings.get("append_env"):
        for read in (one for one in _outside_reads(turn) if one.name in analysis.evidence.environment):
            yield (
                analysis.argument_place(turn.task, "env"),
                f"`env` replaces the whole environment, so `${read.name}` is empty in this command.",
                "Add `append_env=True`.",
            )


def _is_expected_in_environment(analysis: Analysis, name: str) -> bool:
    """Whether the Python code reads this environment variable too, so that the deployment may set it."""
    holders = (analysis.code.parent(node) for node, text in analysis.code.strings.items() if text == name)
    readers = (one.value if isinstance(one, ast.Subscript) else one for one in holders)
    return any(analysis.scopes.qualified(one).startswith(("os.environ", "os.getenv")) for one in readers)


def _unset_advice(analysis: Analysis, turn: Turn, name: str) -> tuple[str, str] | None:
    if meant := closest(name, _given(analysis, turn) | (turn.script.assigned if turn.script else set()), 0.8):
        braced = f"Write `${{{meant}}}`, with braces to end the name."
        return f"There is `${meant}`.", braced if name.startswith(meant) else f"Write `${meant}`."
    if name in turn.params or name in turn.names & jinja.AIRFLOW_NAMES:
        return (
            "Airflow gives that name to Jinja, and not to the shell.",
            f"Write `{{{{ {'params.' * (name in turn.params)}{name} }}}}`, or pass that in `env`.",
        )
    if setter := next(
        (one for one in analysis.turn_of.values() if one.script and name in one.script.assigned), None
    ):
        return (
            f"`{setter.task.task_id}` sets it, but each task has its own shell.",
            "Print the value there, and pull it here as an XCom.",
        )
    if any(isinstance(node, ast.Name) for node in analysis.scopes.anywhere(name)):
        return (
            "It is a name in your Python, which the shell cannot see.",
            f'Pass it in `env={{"{name}": {name}}}`, with `append_env=True`.',
        )
    return None


@rule("task", "`$NAME` is empty, or `unbound variable`")
def shell_variable_not_set(analysis: Analysis, turn: Turn) -> Hits:
    """The name is misspelt, or exists only in Python, in Jinja or in another task's shell."""
    if (
        not turn.shell
        or "$" not in turn.shell.command
        or not turn.script
        or turn.script.running("source", ".", "eval")
    ):
        return
    for read in _outside_reads(turn):
        is_set = read.name in analysis.evidence.environment or read.name.startswith(("AIRFLOW_", "BASH"))
        is_set = is_set or (turn.is_only_rendered and _is_expected_in_environment(analysis, read.name))
        if not is_set and read.name.isidentifier() and (advice := _unset_advice(analysis, turn, read.name)):
            yield (
                analysis.command_place(turn, read.position, read.text),
                f"Nothing sets `${read.name}` for this command. {advice[0]}",
                advice[1],
            )


@rule("task", "The output has `NAME`, and not the variable's value")
def missing_dollar(analysis: Analysis, turn: Turn) -> Hits:
    """Without a `$`, a variable's name is only a word."""
    names = [
        name
        for name in _given(analysis, turn)
        if turn.shell and name.isupper() and name in turn.shell.command
    ]
    if not names or not (script := turn.script):
        return
    for name in sorted(set(names) - {read.name for read in script.reads}):
        for command in script.commands if any(name in line for line in turn.task.output) else _printing(turn):
            if name in command.words[1:] and command.words[0] not in _TAKE_NAMES:
                yield (
                    analysis.command_place(turn, command.position, name),
                    f"`{name}` has no `$`, so the command got the name and not its value.",
                    f'Write `"${name}"`.',
                )


@rule("task", "The start of a rendered value is missing, as in `025-03-14`")
def dollar_before_jinja(analysis: Analysis, turn: Turn) -> Hits:
    """Jinja's braces need no `$`. The shell reads one there, with the rendered value, as a variable."""
    if not (rendering := turn.command) or "${{" not in rendering.template or not (script := turn.script):
        return
    known = {*analysis.evidence.environment, *_given(analysis, turn), *script.assigned}
    reads = {read.position + 1 for read in script.reads if read.name not in known}
    for start, piece in pasted(rendering):
        if start in reads and len(piece.value) > 1:
            yield (
                analysis.place(turn, rendering.site(piece.line), expression_for(rendering, piece)),
                "Jinja leaves the `$` in front of this value, so the shell reads the value as a variable's name.",
                "Remove the `$`.",
            )


@rule("task", "The output has `$NAME`, and not its value")
def variable_in_single_quotes(analysis: Analysis, turn: Turn) -> Hits:
    """The shell expands nothing inside single quotes."""
    output = "\n".join([*turn.task.output, *(command.text for command in _printing(turn))])
    if not turn.shell or "$" not in output or not (script := turn.script):
        return
    unread = (_given(analysis, turn) | script.assigned) - {read.name for read in script.reads}
    for quoted in script.all("raw_string"):
        for found in re.finditer(r"\$\{?(\w+)", script.source(quoted)):
            if found[1] in unread and found[0] in output and found[0] not in str(turn.shell.own_env):
                yield (
                    analysis.command_place(turn, quoted.start_byte + found.start(), found[0]),
                    f"`${found[1]}` is inside single quotes, so the shell left it as text.",
                    "Use double quotes.",
                )


@rule("task", "The output has `$NAME`, from a value in `env`")
def env_value_not_expanded(analysis: Analysis, turn: Turn) -> Hits:
    """No shell reads the values in `env`, so a `$NAME` there is only text."""
    written = turn.task.templates.get("env")
    for value in written.values() if turn.shell and isinstance(written, dict) else ():
        found = re.search(r"\$\{?(\w+)\}?", str(value))
        is_shown = found and (turn.is_only_rendered or found[0] in "\n".join(turn.task.output))
        if found and is_shown and found[1] in analysis.evidence.environment:
            # A value that is marked as literal is meant to arrive as it is.
            node = unprotected_literal(analysis, turn, found[0], str(value))
            yield (
                analysis.line_in(node, found[0]) if node else None,
                f"`{found[0]}` is in a value of `env`. No shell expands those, so the command got it as text.",
                f"Add `append_env=True`, and read `${found[1]}` in the command itself.",
            )
