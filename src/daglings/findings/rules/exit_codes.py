"""Commands that fail, or whose exit code does not mean what it seems to."""

import ast
import re
from collections.abc import Iterator

from daglings.findings.analysis.names import closest
from daglings.findings.analysis.python import inside
from daglings.findings.analysis.run import Analysis
from daglings.findings.evidence import Turn
from daglings.findings.rule import Hits, rule
from daglings.shell_syntax import Script, SimpleCommand, parse

_COMMON_PROGRAMS = ["echo", "cat", "grep", "mkdir", "sort", "printf", "python", "python3"]
_COMMON_PROGRAMS += ["touch", "sleep", "date"]
_COMPLAINT = re.compile(
    r"^(?:\S*sh: (?:line \d+: )?)?([\w./-]+): .*?(No such file or directory|command not found|Permission denied"
    r"|Is a directory|cannot |can't |invalid |unrecognized |\(\d+\) )"
)


def _failed_steps(turn: Turn, script: Script) -> Iterator[int]:
    """The index of each step that complained in the output, or that always fails."""
    output, steps = turn.task.output, script.commands
    programs = {found[1] for found in map(_COMPLAINT.match, output) if found}
    crashed = any(line.startswith("Traceback (most") for line in output)
    for index, step in enumerate(steps):
        program, *arguments = step.words
        is_conditional = index and steps[index - 1].following in ("||", "&&")
        always_fails = program == "false" or (
            program == "exit" and arguments not in ([], ["0"]) and step.following == "|"
        )
        # `name = value` is a slip of its own, and stopping at it would not fix it.
        if step.is_tested or "".join(arguments).startswith("="):
            continue
        if program in programs or (crashed and "python" in program) or (always_fails and not is_conditional):
            yield index


@rule("task", "A command reports an error, and the task succeeds")
def failure_hidden_by_shell(analysis: Analysis, turn: Turn) -> Hits:
    """Airflow sees only the exit code of the last command, in a pipeline or in a script."""
    if turn.task.state != "success" or not (script := turn.script):
        return
    steps = script.commands
    if "+e" in script.options or any(
        script.source(node) in ("?", "PIPESTATUS")
        for node in script.all("special_variable_name", "variable_name")
    ):
        return
    for index in _failed_steps(turn, script):
        failed = steps[index]
        if next((step.following for step in steps[index:] if step.following not in ("|", "&&")), "") == "||":
            continue
        # With these options set, a failure that did not end the script was handled on purpose.
        in_pipeline = failed.following == "|" and "pipefail" not in script.options
        is_last = all(step.following == "|" for step in steps[index:-1])
        if not in_pipeline and ("-e" in script.options or (failed.following == "|" and is_last)):
            continue
        why = (
            "a pipeline has the exit code of its last command"
            if in_pipeline
            else "only the last exit code counts"
        )
        yield (
            analysis.command_place(turn, failed.position, failed.words[0]),
            f"{analysis.show(failed.text)} failed, but {why}. So Airflow saw a success.",
            "Start the command with `set -euo pipefail;`.",
        )
        return


@rule("task", "A command exits with 99, and the task is skipped", blames_inputs=True, severity="warning")
def exit_code_skips(analysis: Analysis, turn: Turn) -> Hits:
    """To `BashOperator`, exit code 99 means skip."""
    # A run that times out has an error, and skips its unfinished tasks.
    is_skipped = turn.task.state == "skipped" and not turn.is_only_rendered and not analysis.run.error
    if not turn.shell or not is_skipped or turn.task.settings.get("skip_on_exit_code") != [99]:
        return
    script = parse(turn.shell.command)
    # A script that tests for something, says why it stops and then exits with 99 means to skip.
    is_explained = (
        turn.task.output
        and script.running("exit")
        and script.all("if_statement", "||", "&&")
        and not script.all(">&")
    )
    if not is_explained and not analysis.task_argument(turn, "skip_on_exit_code"):
        yield (
            analysis.command_place(turn, max(turn.shell.command.find("99"), 0), "99"),
            f"The command exited with 99, which tells Airflow to skip the task. `{turn.task.task_id}` did not fail, "
            "and the tasks after it are skipped too.",
            "If 99 is an error, exit with 1 or set `skip_on_exit_code=None`. If you mean it, write "
            "`skip_on_exit_code=99`.",
        )


def _command_advice(
    script: Script, command: SimpleCommand, output: list[str], exit_code: str
) -> tuple[str, str] | None:
    """Why a command failed, if it is the one that did, and the fix."""
    last, program = output[-1] if output else "", command.words[0]
    if exit_code == "126" and last.endswith(f"{program.rpartition('/')[2]}: Permission denied"):
        fix = "Put `bash` before its name, or run `chmod +x` on it."
        return "The file is run as a program, and it is not marked as executable.", fix
    if exit_code == "127" and last.endswith(f"{program}: command not found"):
        for start in (one for one in _COMMON_PROGRAMS if program.startswith(one) and program[len(one) + 1 :]):
            message = f"No space comes after `{start}`, so the shell looks for a program of the whole name."
            return message, "Add the space. Python adds none when it joins strings."
        if meant := closest(program, _COMMON_PROGRAMS):
            return f"There is no program called `{program}`.", f"Write `{meant}`."
    is_decisive = command == script.commands[-1] or {"-e", "pipefail"} & script.options
    has_other_cause = any(map(_COMPLAINT.match, output)) or script.running("exit", "false", "test")
    is_handled = command.is_tested or script.all("test_command", "||")
    if (exit_code, program) == ("1", "grep") and is_decisive and not has_other_cause and not is_handled:
        fix = "If it is not an error to find nothing, write `{ grep ... || test $? = 1; }`."
        return "`grep` exits with 1 when no line matches, and that fails the task.", fix
    return None


@rule(
    "failure",
    "`Bash command failed`, with the exit code 126 or 127, or with 1 and no message",
    is_general=True,
    blames_inputs=True,
)
def command_failed(analysis: Analysis, turn: Turn) -> Hits:
    """A program's name is wrong, a script is not executable, or `grep` matched nothing."""
    found = re.search(r"non-zero exit code (\d+)", turn.failure.message)
    if not found or not (script := turn.script):
        return
    for command in script.commands:
        if advice := _command_advice(script, command, turn.task.output, found[1]):
            yield analysis.command_place(turn, command.position, command.words[0]), *advice
            return


@rule("task", "A program that Python started fails, and the task succeeds")
def exit_code_ignored(analysis: Analysis, turn: Turn) -> Hits:
    """`subprocess.run` and `os.system` do not raise when the program fails."""
    if turn.task.state != "success" or turn.shell:
        return
    if not re.search("No such file|not found|Permission denied|Traceback", "\n".join(turn.task.output)):
        return
    for statement in inside(analysis.function(turn), ast.Expr):
        is_checked = any(word.arg == "check" for word in getattr(statement.value, "keywords", ()))
        if (
            analysis.scopes.qualified(statement.value) in ("subprocess.run", "subprocess.call", "os.system")
            and not is_checked
        ):
            yield (
                analysis.code.place(statement),
                "This program reported an error, but nothing looks at its exit code, so the task succeeded.",
                "Use `subprocess.run(..., check=True)`.",
            )
