"""Airflow 2 code that Airflow 3 has removed or moved, as ruff's AIR rules report it."""

import ast
import re

from daglings.findings.analysis import jinja
from daglings.findings.analysis.names import removed_advice
from daglings.findings.analysis.python import mentioned, parameters, texts_in
from daglings.findings.analysis.run import Analysis
from daglings.findings.analysis.unexecuted import context_keys
from daglings.findings.evidence import Turn
from daglings.findings.rule import Hits, rule
from daglings.linting import lint
from daglings.record import GRADER_DAG, Place

_CURRENT_MODULES = re.compile(
    r"airflow\.(sdk|providers|timetables\.(interval|trigger|base)|triggers|exceptions)"
)
_RULES = "--select=AIR301,AIR302,AIR303,AIR311,AIR312"
_OLD_ERROR = re.compile("unexpected keyword|Invalid arguments|No module named 'airflow|cannot import name")
# ruff's words for a deprecation say both that a name is removed and that it works, and name versions to install.
_REWORDINGS = {
    r" is (removed|deprecated)[^;]*; It still works.*": " still works in Airflow 3, but will be removed",
    r"^Install `apache-airflow-providers-standard\S+ and use": "Use",
    r"^(`\w+`) has been moved to (`[\w.]+`) since.*": r"Import \1 from \2",
}
_DEADLINE = (
    "Remove it. To be told of a late run, give the DAG a `deadline`; to stop a slow task, set "
    "`execution_timeout`."
)
# Where ruff has no advice, or calls a setting working because Airflow accepts it.
_REPLACEMENTS = {
    "days_ago": "Write a fixed date, such as `datetime(2025, 1, 1)`. A start date must not change.",
    "apply_defaults": "Remove it. Airflow does this for every operator.",
    "SubDagOperator": "Use a `TaskGroup`.",
    "sla": _DEADLINE,
    "sla_miss_callback": _DEADLINE,
}
_NO_ADVICE = "Remove it, or look for its replacement in Airflow's guide to upgrading."


def _plainer(words: str) -> str:
    for pattern, replacement in _REWORDINGS.items():
        words = re.sub(pattern, replacement, words)
    return words.rstrip(";.") + "."


def _import_of(analysis: Analysis, file: str, message: str) -> Place | None:
    """ruff reports each use of a name that has moved, but the line to change is its import."""
    for node in analysis.code.all(ast.ImportFrom):
        for alias in node.names:
            if (
                f"`{node.module}.{alias.name}`" in message
                and (place := analysis.code.place(alias))
                and place.file == file
            ):
                return place
    return None


def _suspect_files(analysis: Analysis) -> set[str]:
    """Starting ruff costs more than all other rules together, so it reads only files with a sign of Airflow 2."""
    code = analysis.code
    sites = (one.failure.site for one in analysis.failed_turns if _OLD_ERROR.search(one.failure.message))
    modules = {
        alias: f"{getattr(code.parent(alias), 'module', None) or alias.name}."
        for alias in code.all(ast.alias)
    }
    signs: list[ast.AST] = [
        *(
            alias
            for alias, name in modules.items()
            if name.startswith("airflow.") and not _CURRENT_MODULES.match(name)
        ),
        *(node for node, text in code.strings.items() if text in jinja.REMOVED_NAMES),
        *(node for node in code.all(ast.arg) if node.arg in jinja.REMOVED_NAMES),
        *code.keywords(*_REPLACEMENTS, "default_var"),
    ]
    return {*(site.file for site in sites if site), *map(code.file, signs)} & analysis.evidence.modules.keys()


def _is_given(analysis: Analysis, place: Place, name: str) -> bool:
    """Whether a task's parameter only has the name of an old context key, and gets its value from the caller."""
    code = analysis.code
    for function in analysis.task_functions:
        for index, parameter in enumerate(parameters(function)):
            if parameter.arg == name and code.place(parameter) == place:
                calls = (call for call in code.all(ast.Call) if function.name in mentioned(call.func))
                return any(
                    call.args[index:] or name in (word.arg for word in call.keywords) for call in calls
                )
    return False


def _reports(analysis: Analysis, still_working: bool) -> Hits:
    for file in sorted(_suspect_files(analysis) - {GRADER_DAG}):
        for report in lint(analysis.evidence.modules[file], _RULES):
            (line, code, message, advice), subject = report, report.subject
            if not code.startswith("AIR") or _is_given(analysis, Place(file, line), subject):
                continue
            own_advice = _REPLACEMENTS.get(subject.rpartition(".")[2])
            works = code.startswith("AIR31") and not own_advice
            # What this Airflow can import is surer than ruff's list, in both directions.
            if subject.startswith("airflow.") and (
                works or (re.search(" is (re)?moved", message) and not own_advice)
            ):
                works = analysis.evidence.can_import(subject)
                if works and code.startswith("AIR30"):
                    message = f"`{subject}` still works in Airflow 3, but will be removed"
            if works != still_working:
                continue
            place = _import_of(analysis, file, message) or Place(file, line)
            if code.startswith("AIR31") and not works:
                message = (
                    f"`{subject}` {'has no effect' if own_advice else 'does not exist'} in this version "
                    "of Airflow"
                )
            yield place, _plainer(message), own_advice or _plainer(advice or _NO_ADVICE)


def _removed_names_in_callbacks(analysis: Analysis) -> Hits:
    """ruff looks for these only in tasks."""
    functions = (analysis.scopes.function(callback) for _, callback in analysis.callbacks)
    for function in dict.fromkeys(filter(None, functions)):
        for node, name in context_keys(analysis, function, next(iter(parameters(function)), None)).items():
            # Code for both versions of Airflow tries one name with `get`, and then the other.
            is_needed = isinstance(node, ast.Subscript) or jinja.DATED_NAMES.isdisjoint(texts_in(function))
            if name in jinja.REMOVED_NAMES and is_needed:
                yield analysis.code.place(node), *removed_advice(name), "callbacks"


@rule("run", "`No module named 'airflow.operators.dummy'`, or `schedule_interval` is refused")
def airflow_2_leftover(analysis: Analysis, turn: Turn) -> Hits:
    """The name was removed in Airflow 3, or no longer has any effect."""
    yield from _removed_names_in_callbacks(analysis)
    yield from _reports(analysis, still_working=False)


@rule("run", "A deprecation warning", severity="warning")
def deprecated_name(analysis: Analysis, turn: Turn) -> Hits:
    """The name has moved. It still works in Airflow 3, but will be removed."""
    return _reports(analysis, still_working=True)
