"""A name that a template cannot find."""

import re

from daglings.findings import jinja
from daglings.findings.case import Case, closest
from daglings.findings.evidence import Site, Turn
from daglings.findings.kind import Hits, finding
from daglings.record import Place

# Attributes that are taken for names of their own, each with its owner and its lesson.
_OWNERS = {"conf": ("dag_run", 3), "run_after": ("dag_run", 5), "xcom_pull": ("ti", 8)}
_OWNERS |= dict.fromkeys(("task_id", "dag_id", "try_number"), ("ti", 3))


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
    name = _undefined_name(turn) or (attribute if owner in ("dag_run", "ti", "task_instance") else "")
    if name not in jinja.REMOVED_NAMES:
        return
    message, fix = f"Airflow 3 removed `{name}`.", f"Write `{jinja.REMOVED_NAMES[name]}` in its place."
    if name == "execution_date" and case.run.settings.get("schedule"):
        message += " On a schedule, it was the start of the run's data interval."
        fix = (
            "For that, write `data_interval_start`, and use a timetable that has intervals, such as "
            "`CronDataIntervalTimetable`. For the date of the run itself, write `logical_date`."
        )
    yield case.failure_place(turn, name), message, fix


@finding("failure", 5, "`'ds' is undefined`")
def no_logical_date(case: Case, turn: Turn) -> Hits:
    """A run with no logical date has no `ds`, `ts` or data interval."""
    name = _undefined_name(turn) or missing_attribute(turn)[0].removeprefix("dag_run.")
    if name in jinja.DATED_NAMES and case.run.date is None:
        yield (
            case.failure_place(turn, name),
            f"This run has no logical date, so it has no `{name}`. Runs that an asset starts are like this, "
            "and so are some manual ones.",
            "Use `dag_run.logical_date or dag_run.run_after`. For the day, put that in brackets and add `| ds`.",
        )


def _bare_import(case: Case, turn: Turn) -> Place | None:
    """Where the file that failed on one of the context's names was imported without the context."""
    if _undefined_name(turn) not in turn.names or not (site := turn.failure.site) or not site.file:
        return None
    tag = re.compile(rf"\{{%-?\s*(from|import)\s+.{{1,2}}{re.escape(site.file.rpartition('/')[2])}[^%]*%\}}")
    for rendering in turn.renderings:
        if (found := tag.search(rendering.template)) and "with context" not in found[0]:
            return case.place(turn, rendering.site_at(found.start()), found[0])
    return None


@finding("failure", 4, "`'ds' is undefined`, inside a macro from another file")
def imported_without_context(case: Case, turn: Turn) -> Hits:
    """An imported file sees none of the run's names, unless the import asks for that."""
    yield (
        _bare_import(case, turn),
        f"The file that this imports uses `{_undefined_name(turn)}`, and an imported file does not see the context.",
        "End the import with `with context`, or pass the value to the macro as an argument.",
    )


def _prefix(case: Case, turn: Turn, name: str) -> tuple[str, str, int] | None:
    """What a name needs in front of it, the reason, and the lesson."""
    if name in turn.params:
        return "params", f"`{name}` is a param, and params are not names of their own.", 3
    if name in case.evidence.macros:
        return "macros", f"In a template, `{name}` exists only under `macros`.", 5
    if name in case.evidence.inputs.variables or f"AIRFLOW_VAR_{name.upper()}" in case.evidence.environment:
        return "var.value", f"`{name}` is a variable, and needs its prefix.", 6
    if name in _OWNERS:
        return _OWNERS[name][0], f"`{name}` belongs to `{_OWNERS[name][0]}`.", _OWNERS[name][1]
    return None


def _advice(case: Case, turn: Turn, site: Site, name: str) -> tuple[str, str, int]:
    unknown = f"The template has no name `{name}`."
    if name not in turn.params and re.search(rf"xcom_pull\((task_ids=)?{name}\s*[,)]", site.text):
        return f"`{name}` has no quotes, so Jinja takes it for a name.", "Give the task's id, in quotes.", 8
    if found := _prefix(case, turn, name):
        prefix, reason, lesson = found
        return reason, f"Write `{prefix}.{name}`.", lesson
    if name in ("len", "str", "int", "float", "sum", "max", "min", "round", "sorted"):
        as_filter = jinja.FILTER_FOR.get(name, name)
        return f"Python's `{name}()` does not exist in Jinja.", f"Use the filter: `value | {as_filter}`.", 2
    defined = rf"^\s*(for (\w+, )*|def |import |from \S+ import ){name}\b|^\s*{name}\s*[=:]"
    if re.search(defined, case.all_code, re.M):
        message = f"`{name}` is a name in your Python, and a template cannot see those."
        if f"{name}(" in site.text:
            return message, f'Give it to the DAG: `user_defined_macros={{"{name}": {name}}}`.', 6
        return message, f'Pass it in with `params={{"{name}": {name}}}`, and write `params.{name}`.', 3
    if meant := closest(name, [*turn.names, *jinja.names(site.template or "")]):
        return unknown, f"Write `{meant}`.", 2
    if meant := closest(name, turn.params):
        return unknown, f"Write `params.{meant}`.", 3
    if re.search(rf"\w-{name}\b", site.text):
        message = "Jinja reads the hyphen in this name as a minus sign."
        return message, "Put the name in quotes and square brackets.", 2
    fix = "Pass the value in through `params`. If the braces are for another tool, wrap them in `{% raw %}`."
    return unknown, fix, 2


@finding("failure", 2, "`'timedelta' is undefined`, or any other name")
def undefined_name(case: Case, turn: Turn) -> Hits:
    """The name is misspelt, lacks its prefix, or exists only in Python."""
    name = _undefined_name(turn)
    # A name that is in no file was made by Python, so respelling it is not the fix.
    if name and any(name in source for source in case.run.sources.values()) and not _bare_import(case, turn):
        yield case.failure_place(turn, name), *_advice(case, turn, turn.failure.site or Site(None, 1), name)
