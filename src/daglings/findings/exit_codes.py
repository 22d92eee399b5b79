"""An exit code that Airflow does not see, or does not read as a failure."""

import re
from collections.abc import Iterator

from daglings.findings.case import Case
from daglings.findings.evidence import Turn
from daglings.findings.kind import Hits, finding
from daglings.findings.quoting import Step, commands
from daglings.findings.shell_text import command_place
from daglings.record import Place

_COMPLAINT = re.compile(
    r"^(?:\S*sh: (?:line \d+: )?)?([\w./-]+): .*?(No such file or directory|command not found|Permission denied"
    r"|Is a directory|cannot |can't |invalid |unrecognized |\(\d+\) )"
)


def _failed_steps(turn: Turn, script: str) -> Iterator[tuple[list[Step], int]]:
    """The script's steps, with the index of each that complained in the output or that always fails."""
    output = turn.task.output
    programs = {found[1] for found in map(_COMPLAINT.match, output) if found}
    crashed = any(line.startswith("Traceback (most") for line in output)
    steps = commands(script) if programs or crashed or re.search("false|exit", script) else []
    for index, step in enumerate(steps):
        program = re.sub(r"^((do|then|else)\s+|\w+=\"?\$\()", "", step.text).partition(" ")[0]
        is_conditional = index and steps[index - 1].following in ("||", "&&")
        always_fails = step.text == "false" or (
            re.fullmatch(r"\(?exit [1-9]\d*\)?", step.text) and step.following == "|"
        )
        if program in programs or (crashed and "python" in program) or (always_fails and not is_conditional):
            yield steps, index


@finding("task", 7, "A command reports an error, and the task is green")
def failure_hidden_by_shell(case: Case, turn: Turn) -> Hits:
    """Airflow sees only the exit code of the last command, in a pipeline or in a script."""
    script = turn.shell.command if turn.shell and turn.task.state == "success" else ""
    if re.search(r"\$\?|PIPESTATUS|set \+e", script):
        return
    for steps, index in _failed_steps(turn, script):
        position, text, following = steps[index]
        if next((step.following for step in steps[index:] if step.following not in ("|", "&&")), "") == "||":
            continue
        # Under these options, a failure that did not end the script was allowed for.
        in_pipeline = following == "|" and "pipefail" not in script
        is_last = all(step.following == "|" for step in steps[index:-1])
        if not in_pipeline and (re.search(r"set -\w*e|errexit", script) or (following == "|" and is_last)):
            continue
        why = (
            "a pipeline has the exit code of its last command"
            if in_pipeline
            else "only the last exit code counts"
        )
        yield (
            command_place(case, turn, position, text.partition(" ")[0]),
            f"{case.show(text)} failed, but {why}. So Airflow saw a success.",
            "Start the command with `set -euo pipefail;`.",
        )
        return


@finding("task", 7, "A command exits with 99, and the task is skipped", blames_inputs=True)
def exit_code_skips(case: Case, turn: Turn) -> Hits:
    """To `BashOperator`, exit code 99 means skip."""
    if not turn.shell or turn.task.state != "skipped" or turn.task.settings.get("skip_on_exit_code") != [99]:
        return
    place = turn.task.place
    above = case.code.line(Place(place.file, place.line - 1)) if place else ""
    written = [turn.task.task_id, turn.shell.command, above, case.code.source(case.code.statement(place))]
    written += [case.code.source(case.function(turn))]
    if not re.search(r"skip|nothing|\bno (new )?\w+", " ".join(written), re.I):
        yield (
            command_place(case, turn, max(turn.shell.command.find("99"), 0), "99"),
            f"The command exited with 99, which Airflow takes to mean skip. `{turn.task.task_id}` did not fail, "
            "and the tasks after it are skipped too.",
            "If 99 is an error, exit with 1 or set `skip_on_exit_code=None`. If you mean it, write `skip_on_exit_code=99`.",
        )
