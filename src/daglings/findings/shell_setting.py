"""What surrounds a command: its environment and its folder."""

import re

from daglings.findings.case import Case
from daglings.findings.evidence import Turn
from daglings.findings.kind import Hits, finding
from daglings.findings.quoting import active_positions
from daglings.findings.shell_text import command_place
from daglings.findings.values import unprotected_literal

_SET_BY_BASH = {"PATH", "PWD", "OLDPWD", "SHELL", "SHLVL", "TERM", "HOSTNAME", "UID", "IFS", "_"}
_NOT_THERE = re.compile(
    r"([\w./-]+)\W?(?: for reading)?: (?:\[Errno 2\] )?(?:No such file or directory|command not found)"
)


@finding("task", 7, "An environment variable is empty once you pass `env`")
def env_replaces_environment(case: Case, turn: Turn) -> Hits:
    """`env` is the command's whole environment unless `append_env=True`."""
    if not turn.shell or turn.shell.own_env is None or turn.task.settings.get("append_env"):
        return
    command, lost = (
        turn.shell.command,
        case.evidence.environment.keys() - turn.shell.own_env.keys() - _SET_BY_BASH,
    )
    rendering = turn.command
    # A `$` that came in with a pasted value is another mistake.
    written = rendering.template if rendering else command
    # With a fallback, as in ${NAME:-none}, the command expects that the name may be missing.
    for used in re.finditer(r"\$(?:\{(\w+)\}|(\w+))", command):
        name = used[1] or used[2]
        is_own = re.search(rf"\b{name}=|\b(for|read)\b[^;\n$]*\b{name}\b", command)
        if name in lost and used[0] in written and not is_own and used.start() in active_positions(command):
            yield (
                case.argument_place(turn.task, "env"),
                f"`env` replaces the whole environment, so `${name}` is empty in this command.",
                "Add `append_env=True`.",
            )


@finding("task", 7, "The output has `$NAME`, and not its value")
def variable_in_single_quotes(case: Case, turn: Turn) -> Hits:
    """The shell expands nothing inside single quotes."""
    if not turn.shell or not turn.shell.own_env:
        return
    command, output = turn.shell.command, "\n".join(turn.task.output)
    for name in turn.shell.own_env if "$" in output else ():
        uses = list(re.finditer(rf"(?<!\\)\$\{{?{re.escape(name)}\b", command))
        came_out = uses and uses[0][0] in output and uses[0][0] not in str(turn.shell.own_env.values())
        if came_out and active_positions(command).isdisjoint(use.start() for use in uses):
            yield (
                command_place(case, turn, uses[0].start(), uses[0][0]),
                f"`${name}` is inside single quotes, so the shell left it as text.",
                "Use double quotes.",
            )


@finding("task", 7, "The output has `$NAME`, from a value in `env`")
def env_value_not_expanded(case: Case, turn: Turn) -> Hits:
    """No shell reads the values in `env`, so a `$NAME` there is only text."""
    written = turn.task.templates.get("env")
    for value in written.values() if turn.shell and isinstance(written, dict) else ():
        found = re.search(r"\$\{?(\w+)\}?", str(value))
        if found and found[1] in case.evidence.environment and found[0] in "\n".join(turn.task.output):
            # A value that is marked as literal is meant to arrive as it is.
            node = unprotected_literal(case, turn, found[0], str(value))
            yield (
                case.line_in(node, found[0]) if node else None,
                f"`{found[0]}` is in a value of `env`. No shell expands those, so the command got it as text.",
                f"Add `append_env=True`, and read `${found[1]}` in the command itself.",
            )


@finding("task", 7, "`No such file or directory`, for a file that is there")
def relative_path_in_temporary_folder(case: Case, turn: Turn) -> Hits:
    """Each command starts in a new, empty folder."""
    if not turn.shell or turn.shell.cwd or re.search(r"\bcd\s+[\"'/$]", turn.shell.command):
        return
    command = turn.shell.command
    for found in filter(None, map(_NOT_THERE.search, turn.task.output)):
        # Python reports the script that it could not open by its full path.
        name = re.sub(r"^/.*/airflowtmp[^/]*/", "", found[1])
        if name.startswith("/") or name not in command:
            continue
        plain = name.removeprefix("./")
        writes = re.compile(rf"(>|touch|tee|-o)\s*[\"']?(\./)?{re.escape(plain)}")
        writers = (
            one for one in case.turns if one is not turn and one.shell and writes.search(one.shell.command)
        )
        if any(file == plain or file.startswith(f"{plain}/") for file in case.evidence.file_names()):
            where, fix = (
                "is beside the DAG file",
                "Set `cwd=str(Path(__file__).parent)`, or use an absolute path.",
            )
            if command.strip() == name:
                fix = "Remove the space after the name, so that Airflow loads the file as a template."
        elif plain in case.run.files:
            where, fix = "is in the working folder", "Set `cwd` to that folder, or use an absolute path."
        elif writer := next(writers, None):
            where, fix = (
                f"was written in the folder of `{writer.task.task_id}`",
                "Give both tasks the same `cwd`.",
            )
        else:
            continue
        yield (
            command_place(case, turn, command.index(name), name),
            f"{case.show(name)} {where}, but each command starts in a new, empty folder.",
            fix,
            4 if command.strip() == name else 7,
        )
