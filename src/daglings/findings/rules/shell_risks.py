"""Shell commands that work on good inputs. `lint` has no bad input to try, so it warns from their text."""

from collections.abc import Iterator
from itertools import takewhile

from jinja2 import nodes

from daglings.findings.analysis import jinja
from daglings.findings.analysis.run import Analysis
from daglings.findings.evidence import Turn
from daglings.findings.rule import Hits, rule
from daglings.findings.rules.shell import PASS_IN_ENV

# These filters keep a quote or a semicolon that is in their input. Any other may be there to remove it.
_KEEP_SYNTAX = {"d", "default", "join", "lower", "string", "title", "tojson", "trim", "upper"}
_LIMITS_OF_TEXT = {"const", "enum", "format", "pattern"}
_NEVER_FAIL = {"date", "echo", "env", "printenv", "printf", "true", "yes"}


def _pasted_paths(node: nodes.Node | None) -> Iterator[str]:
    """The paths, such as `params.name`, whose text an expression may give unchanged."""
    match node:
        case nodes.Filter() if node.name in _KEEP_SYNTAX:
            yield from _pasted_paths(node.node)
        case nodes.CondExpr():
            yield from (*_pasted_paths(node.expr1), *_pasted_paths(node.expr2))
        case nodes.Or() | nodes.Concat():
            yield from (path for part in node.iter_child_nodes() for path in _pasted_paths(part))
        case nodes.Getattr() | nodes.Getitem() | nodes.Call():
            yield jinja.path(node)


def _is_free_text(turn: Turn, path: str) -> bool:
    """Whether it is conf, or a param that is declared as any text. A plain default is taken for a constant."""
    if path.startswith("dag_run.conf."):
        return True
    schemas = turn.task.settings.get("param_schemas", {})
    schema = schemas.get(path.removeprefix("params."), {}) if path.startswith("params.") else {}
    return "string" in schema.get("type", ()) and _LIMITS_OF_TEXT.isdisjoint(schema)


@rule("lint", "Conf, or a param that takes any text, is pasted into a command", severity="warning")
def input_pasted_into_shell(analysis: Analysis, turn: Turn) -> Hits:
    """Whoever starts a run chooses that text, and the shell reads it as code."""
    if not (rendering := turn.command) or jinja.is_one_expression(rendering.template):
        return
    for output in jinja.tree(rendering.template).find_all(nodes.Output):
        for node in output.nodes:
            for path in [one for one in _pasted_paths(node) if _is_free_text(turn, one)][:1]:
                source = "dag_run.conf" if path.startswith("dag_run") else path
                yield (
                    analysis.place(turn, rendering.site(node.lineno), source),
                    f"Text from `{source}` is pasted into the command. Whoever starts a run can put a quote or "
                    "a `;` in it, which the shell would read as code.",
                    PASS_IN_ENV,
                )


@rule("lint", "A pipeline has no `set -o pipefail`", severity="warning")
def pipeline_without_pipefail(analysis: Analysis, turn: Turn) -> Hits:
    """A pipeline has the exit code of its last command, so an earlier one can fail in a task that succeeds."""
    if not turn.shell or "|" not in turn.shell.command or not (script := turn.script):
        return
    if {"pipefail", "+e"} & script.options or any(read.name == "PIPESTATUS" for read in script.reads):
        return
    for index, step in enumerate(script.commands):
        if step.following != "|" or step.is_tested or step.words[0] in _NEVER_FAIL:
            continue
        length = len(list(takewhile(lambda one: one.following == "|", script.commands[index:])))
        rest = script.commands[index + 1 : index + length + 1]
        # `head` stops reading early, which `pipefail` would take for a failure.
        if any(one.words[0] == "head" or one.following == "||" for one in rest):
            continue
        yield (
            analysis.command_place(turn, step.position, step.words[0]),
            f"If `{step.words[0]}` fails here, Airflow does not see it. A pipeline has the exit code of its last "
            "command.",
            "Start the command with `set -euo pipefail;`.",
        )
        return
