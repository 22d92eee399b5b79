"""A name that a template cannot find."""

import re

from daglings.findings import jinja
from daglings.findings.case import Case, closest
from daglings.findings.evidence import Turn
from daglings.findings.kind import Hits, finding


def _undefined_name(turn: Turn) -> str:
    found = turn.failure.type == "UndefinedError" and re.fullmatch(
        r"'(\w+)' is undefined", turn.failure.message
    )
    return found[1] if found else ""


def missing_attribute(turn: Turn) -> tuple[str, str]:
    """The expression that lacked an attribute or a key, and the name that it lacked."""
    found = re.search(r"has no attribute '(.+)'$", turn.failure.message)
    if not found or turn.failure.type != "UndefinedError" or not (site := turn.failure.site):
        return "", ""
    ending = f".{found[1]}"
    owners = [path.removesuffix(ending) for path in jinja.paths(site.template or "") if path.endswith(ending)]
    # Of several, the one on the failing line; and a param that exists was not the one to fail.
    owners = [owner for owner in owners if owner != "params" or found[1] not in turn.params]
    owners.sort(key=lambda owner: owner.partition(".")[0] not in site.text)
    return (owners[0], found[1]) if owners else ("", "")


@finding("failure", 5, "`'execution_date' is undefined`")
def removed_name(case: Case, turn: Turn) -> Hits:
    """Airflow 3 took the name out of the context."""
    owner, attribute = missing_attribute(turn)
    if (
        name := _undefined_name(turn) or (owner in ("dag_run", "ti", "task_instance") and attribute)
    ) in jinja.REMOVED_NAMES:
        yield (
            case.failure_place(turn, str(name)),
            f"Airflow 3 removed `{name}`.",
            f"Write `{{{{ {jinja.REMOVED_NAMES[str(name)]} }}}}`.",
        )


@finding("failure", 5, "`'ds' is undefined`")
def no_logical_date(case: Case, turn: Turn) -> Hits:
    """A run with no logical date has no `ds`, `ts` or data interval."""
    name = _undefined_name(turn) or missing_attribute(turn)[0].removeprefix("dag_run.")
    if name in jinja.DATED_NAMES and case.run.date is None:
        yield (
            case.failure_place(turn, name),
            f"This run has no logical date, so it has no `{name}`. Runs that an asset starts are like this, "
            "and so are some manual ones.",
            "Use `dag_run.logical_date or dag_run.run_after`, with the `ds` filter if you want the day.",
        )


@finding("failure", 2, "`'timedelta' is undefined`, or any other name")
def undefined_name(case: Case, turn: Turn) -> Hits:
    """The name is misspelt, lacks its prefix, or exists only in Python."""
    if not any(_undefined_name(turn) in source for source in case.run.sources.values()):
        # Python made this name, so respelling it is not the fix.
        return
    if not (name := _undefined_name(turn)):
        return
    message = f"The template has no name `{name}`."
    line = turn.failure.site.text if turn.failure.site else ""
    if name in turn.params:
        message, fix = (
            f"`{name}` is a param, and params are not names of their own.",
            f"Write `params.{name}`.",
        )
    elif re.search(rf"xcom_pull\((task_ids=)?{name}\b", line):
        message, fix = (
            f"`{name}` has no quotes, so Jinja takes it for a name.",
            "Give the task's id, in quotes.",
        )
    elif name in case.evidence.macros:
        message, fix = f"In a template, `{name}` exists only under `macros`.", f"Write `macros.{name}`."
    elif name in case.evidence.inputs.variables or f"AIRFLOW_VAR_{name.upper()}" in case.evidence.environment:
        message, fix = f"`{name}` is a variable, and needs its prefix.", f"Write `var.value.{name}`."
    elif name in ("conf", "xcom_pull", "task_id", "dag_id", "try_number", "run_after"):
        fix = f"Write `{'dag_run' if name in ('conf', 'run_after') else 'ti'}.{name}`."
    elif name in ("len", "str", "int", "float", "sum", "max", "min", "round", "sorted"):
        as_filter = {"len": "length", "str": "string", "sorted": "sort"}.get(name, name)
        message, fix = (
            f"Python's `{name}()` does not exist in Jinja.",
            f"Use the filter: `value | {as_filter}`.",
        )
    elif re.search(
        rf"^\s*(for (\w+, )*|def |import |from \S+ import ){name}\b|^\s*{name}\s*[=:]", case.all_code, re.M
    ):
        message = f"`{name}` is a name in your Python, and a template cannot see those."
        if f"{name}(" in line:
            fix = f'Give it to the DAG: `user_defined_macros={{"{name}": {name}}}`.'
        else:
            fix = f'Pass it in with `params={{"{name}": {name}}}`, and write `params.{name}`.'
    elif meant := closest(
        name, [*turn.names, *jinja.names(turn.failure.site.template or "" if turn.failure.site else "")]
    ):
        fix = f"Write `{meant}`."
    elif meant := closest(name, turn.params):
        fix = f"Write `params.{meant}`."
    elif re.search(rf"\w-{name}\b", line):
        message, fix = (
            "Jinja reads the hyphen in this name as a minus sign.",
            "Put the name in quotes and square brackets.",
        )
    else:
        fix = "Pass the value in through `params`. If the braces are for another tool, wrap them in `{% raw %}`."
    yield case.failure_place(turn, name), message, fix
