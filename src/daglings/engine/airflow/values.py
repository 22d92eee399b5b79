"""Turns Airflow's objects into plain values, without running anything that is lazy in them."""

import contextlib
import math
import sys
from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from enum import Enum
from itertools import islice
from pathlib import PurePath
from typing import Any

from airflow.sdk import DAG, BaseNotifier, BaseOperator, macros
from airflow.sdk.execution_time.task_runner import _serialize_template_field
from airflow.sdk.serde import deserialize
from jsonschema import SchemaError

from daglings.engine import limits
from daglings.engine.airflow import masker
from daglings.engine.airflow.events import UserFiles
from daglings.findings.evidence import Held
from daglings.record import TaskRun

MACROS = frozenset(name for name in dir(macros) if name.islower() and name[0] != "_") - {"annotations"}
_TASK_SETTINGS = (
    *("retries", "retry_delay", "retry_exponential_backoff", "execution_timeout", "trigger_rule", "owner"),
    *("poke_interval", "timeout", "mode", "soft_fail", "deferrable", "do_xcom_push", "multiple_outputs"),
    *("template_fields", "template_ext", "template_fields_renderers", "render_template_as_native_obj"),
    *("append_env", "skip_on_exit_code", "map_index_template", "conn_id", "inlets", "outlets"),
    *("pool", "queue", "run_as_user", "executor_config", "depends_on_past", "start_from_trigger"),
    *("max_retry_delay", "pool_slots", "max_active_tis_per_dag", "priority_weight"),
    *("exponential_backoff", "max_wait"),
)
_DAG_SETTINGS = (
    *("schedule", "start_date", "end_date", "catchup", "tags", "default_args", "max_active_runs"),
    *("template_searchpath", "render_template_as_native_obj", "jinja_environment_kwargs"),
    *("dagrun_timeout", "max_active_tasks"),
)
_PLAIN = (str, int, float, bool, list, tuple, dict, type(None))
# Airflow renders these itself, or only shows them.
_NOT_DATA = {"params", "map_index_template", "default_args", "_task_display_name", "doc"}
_NOT_DATA |= {f"doc_{form}" for form in ("md", "rst", "json", "yaml")}
_RENDER_THEMSELVES = (BaseOperator, BaseNotifier)
_MOST_TEXTS = 2000


def plain(value: Any) -> Any:
    """A value as JSON. Durations become seconds, and what has no JSON form becomes text."""
    if isinstance(value, Enum):
        return plain(value.value)
    if isinstance(value, str):
        return str(value)[: limits.RECORDED_VALUE_CHARS]
    if value is None or isinstance(value, bool | int):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else str(value)
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(map(plain, value), key=str)
    try:
        return as_template_field(value, "")
    # An object's own `repr` may fail, as a message queue's trigger does without its provider.
    except Exception:
        return f"<{type(value).__name__}>"


def as_template_field(value: Any, name: str) -> Any:
    """A value as JSON, in the way that Airflow stores a template field."""
    return masker.redact(_serialize_template_field(value, name), name)


def xcom_value(stored: Any) -> Any:
    try:
        return plain(deserialize(stored))
    except Exception:
        # Reading it back is the next task's problem, and must not fail this one.
        return plain(stored)


def inert(value: Any) -> Any:
    """The value if it is plain data. Even printing anything else may run code or ask Airflow's API."""
    return value if issubclass(type(value), _PLAIN) else f"<{type(value).__name__}>".encode()


def _settings(owner: Any, names: tuple[str, ...]) -> dict[str, Any]:
    found = {name: getattr(owner, name) for name in names if hasattr(owner, name)}
    # An operator that misuses the name `params` may have put anything there.
    if hasattr(owner.params, "get_param"):
        # Airflow itself reports a param whose rules are not valid, when it stores the DAG.
        with contextlib.suppress(SchemaError):
            found["params"] = owner.params.dump()
        found["param_schemas"] = {name: owner.params.get_param(name).schema for name in owner.params}
    settings: dict[str, Any] = plain(found)
    # The masker is slow to judge a name, and most settings are numbers, flags or empty.
    with_text = {name: one for name, one in settings.items() if one and isinstance(one, str | list | dict)}
    return settings | dict(masker.redact(with_text))


def dag_settings(dag: DAG) -> dict[str, Any]:
    return _settings(dag, _DAG_SETTINGS) | {
        "timetable": type(dag.timetable).__name__,
        "deadline": bool(dag.deadline),
        "timezone": str(dag.timezone),
        "user_defined_macros": sorted(map(str, dag.user_defined_macros or ())),
        "user_defined_filters": sorted(map(str, dag.user_defined_filters or ())),
    }


def template_fields(task: Any) -> dict[str, Any]:
    names = [name for name in task.template_fields if hasattr(task, name)]
    return {name: plain(as_template_field(getattr(task, name), name)) for name in names}


def as_written(task: Any) -> TaskRun:
    operator = task.operator_class if isinstance(task.operator_class, type) else type(task)
    return TaskRun(
        task_id=task.task_id,
        operator=task.operator_name,
        lineage=[ancestor.__name__ for ancestor in operator.__mro__[:-1]],
        upstream=sorted(task.upstream_task_ids),
        downstream=sorted(task.downstream_task_ids),
        settings=_settings(task, _TASK_SETTINGS),
        templates=template_fields(task),
    )


def held_braces(task: Any, files: UserFiles) -> list[Held]:
    """The text with braces that is still in a task's attributes."""
    return [
        Held(name, text, inside)
        for name, value in vars(task).items()
        if value is not None and name not in _NOT_DATA and not name.startswith("_BaseOperator__")
        for text, inside in islice(_texts(files, value), _MOST_TEXTS)
        if "{" in text
    ]


def _texts(
    files: UserFiles, value: Any, inside: str | None = None, depth: int = 0
) -> Iterator[tuple[str, str | None]]:
    kind = type(value)
    if issubclass(kind, str):
        yield value, inside
    elif issubclass(kind, PurePath):
        yield str(value), inside or kind.__name__
    elif depth > 5:
        return
    elif issubclass(kind, dict):
        for key, item in islice(value.items(), _MOST_TEXTS):
            yield from _texts(files, key, inside or "key", depth + 1)
            yield from _texts(files, item, inside, depth + 1)
    elif issubclass(kind, list | tuple | set):
        for item in islice(value, _MOST_TEXTS):
            yield from _texts(files, item, inside, depth + 1)
    elif not issubclass(kind, _RENDER_THEMSELVES) and _is_record_like(files, kind):
        declared = getattr(kind, "template_fields", ())
        for name, item in getattr(value, "__dict__", {}).items():
            yield from _texts(files, item, inside if name in declared else kind.__name__, depth + 1)


def _is_record_like(files: UserFiles, kind: type) -> bool:
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    return kind.__name__ == "SimpleNamespace" or bool(file and files.name_of(file))
