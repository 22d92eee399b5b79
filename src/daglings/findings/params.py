"""Params and conf that are invalid or not found."""

import ast
import re

from daglings.findings import jinja
from daglings.findings.case import Case, closest, listing
from daglings.findings.code import inside, last_name, text_of
from daglings.findings.evidence import Turn
from daglings.findings.kind import Hits, finding
from daglings.findings.undefined import missing_attribute
from daglings.findings.values import expression_for, pasted
from daglings.record import Place


def declared_at(case: Case, name: str, near: Place | None = None) -> Place | None:
    keys = [key for node in case.code.all(ast.Dict) for key in node.keys if key and text_of(key) == name]
    own = inside(case.code.argument(near, "params"), ast.Constant)
    best = max(keys, key=lambda key: (key in own, "params" in case.code.keyword_around(key)), default=None)
    return case.code.place(best)


def _missing_key(case: Case, turn: Turn) -> tuple[str, str]:
    """`params` or `dag_run.conf`, and the key that a template or Python code did not find in it."""
    if turn.failure.type != "KeyError":
        return missing_attribute(turn)
    name = turn.failure.message.strip("'")
    found = re.search(
        rf"(params|conf)(['\"]\])?\[['\"]{re.escape(name)}['\"]\]", case.site_text(turn.failure.site)
    )
    return ({"params": "params", "conf": "dag_run.conf"}[found[1]], name) if found else ("", "")


@finding("failure", 3, "`'dict object' has no attribute ...`, on `params` or `dag_run.conf`")
def param_not_found(case: Case, turn: Turn) -> Hits:
    """The name is misspelt or not declared, or `dag_run.conf` is read for a param's default."""
    owner, name = _missing_key(case, turn)
    if owner not in ("params", "dag_run.conf"):
        return
    line = case.site_text(turn.failure.site)
    if whole := jinja.hyphenated(line, name):
        message, fix = f"Jinja reads the hyphen in `{whole}` as a minus sign.", f"Write `{owner}[{whole!r}]`."
    elif name in turn.params:
        message = (
            f"`dag_run.conf` holds only what this run was started with, and not the default of `{name}`."
        )
        fix = f"Read `{name}` from `params`, which has the conf laid over the defaults."
    elif name in turn.names and name in jinja.DATED_NAMES | {"run_id"}:
        message = f"`{name}` is not in `{owner}`. It is a name of its own in the context."
        fix = f"Write just `{name}`." if turn.failure.type != "KeyError" else "Take it from the context."
    elif meant := closest(name, turn.params):
        message, fix = (
            f"There is no param called `{name}`, but there is `{meant}`.",
            "Use the same name in both places.",
        )
    elif case.evidence.graded and owner != "params":
        return
    else:
        message = f"This run has no value for `{name}`. The task's params are: {listing(turn.params)}."
        fix = f'Declare it with a default, `params={{"{name}": ...}}`, and read it from `params`.'
    yield case.failure_place(turn, name), message, fix


@finding("task", 6, "`dag_run.conf.get(...)` gives `None`, though the param has a default")
def conf_has_no_defaults(case: Case, turn: Turn) -> Hits:
    """`dag_run.conf` holds only what the run was started with."""
    for rendering in turn.renderings:
        for piece in (piece for _, piece in pasted(rendering) if piece.value == "None"):
            found = re.search(r"conf\.get\(['\"](\w+)['\"]\)", expression_for(rendering, piece))
            if found and turn.params.get(found[1]) is not None:
                yield (
                    case.place(turn, rendering.site(piece.line), found[0]),
                    f"This run's conf has no `{found[1]}`, and conf does not hold a param's default, so this is `None`.",
                    f"Write `params.{found[1]}`.",
                )


@finding("failure", 6, "`... is not allowed to define a Schedule, as there are required params`")
def required_param_on_schedule(case: Case, turn: Turn) -> Hits:
    """A scheduled run has nobody to fill in a param that has no valid default."""
    if "required params without default" in turn.failure.message:
        params = [call for call in case.code.all(ast.Call) if last_name(call) == "Param"]
        bare = [
            call for call in params if not call.args and all(word.arg != "default" for word in call.keywords)
        ]
        for call in bare or params[: len(params) == 1]:
            yield (
                case.code.place(call),
                "This param has no valid default, and the DAG has a schedule. A scheduled run could never fill it in.",
                "Give `Param` a default that fits its rules as the first argument. "
                "Only a DAG with no schedule can do without one.",
            )


@finding("failure", 6, "`Invalid input for param ...`")
def invalid_param(case: Case, turn: Turn) -> Hits:
    """A param's value breaks its own rules. Airflow does not convert `"5"` to `5`."""
    if not (found := re.search(r"Invalid input for param '?([^\s:']+)'?: (.*)", turn.failure.message)):
        return
    name, reason = found.groups()
    is_given, is_required = name in case.run.conf, "No value passed" in reason
    if case.evidence.graded and (is_given or is_required):
        return
    if is_required:
        message, fix = (
            f"The param `{name}` has no default, and the run's conf does not give it.",
            "Give it in the conf, or add a default.",
        )
    else:
        value = "The conf value" if is_given else "The default"
        message = f"{value} for `{name}` breaks the param's rules: {case.show(reason)}."
        fix = "Give a value that fits, or change the rules. Airflow does not convert text to a number."
    yield declared_at(case, name) or case.failure_place(turn), message, fix
