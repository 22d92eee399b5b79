"""Every name that the engine patches, and the only functions that apply a patch.

A name has one patch at a time, so patches never wrap each other. The table is in the order in which a run
meets them, and patches that are applied together are applied in that order.
"""

import asyncio
import contextlib
import functools
import logging
import os
import pkgutil
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple
from unittest import mock

import jsonschema
from airflow.dag_processing import dagbag
from airflow.providers.standard.hooks import subprocess as subprocess_hook
from airflow.sdk import DAG, BaseNotifier, BaseOperator
from airflow.sdk.bases import sensor
from airflow.sdk.definitions._internal import templater
from airflow.sdk.execution_time import context, supervisor, task_runner
from airflow.sdk.importers.base import FilesystemDagDefinition
from airflow.sdk.importers.python_importer import PythonDagImporter


class Patch(NamedTuple):
    target: Any
    """The object that has the name. Or its import path, if it is slow to import and only a run needs it."""
    name: str
    parameters: str | None = None
    """The parameters that our wrapper was written for. A test compares them with the installed function's."""
    is_new: bool = False
    """The owner has no such name until it is patched."""

    @property
    def owner(self) -> Any:
        return pkgutil.resolve_name(self.target) if isinstance(self.target, str) else self.target


PATCHES = {
    # While the engine warms up; see `api` and `caches`.
    "api_thread_pool": Patch(
        "anyio.to_thread", "run_sync", "func, *args, abandon_on_cancel, cancellable, limiter"
    ),
    "api_shutdown": Patch("airflow.api_fastapi.execution_api.in_process", "weakref"),
    "api_dependencies": Patch(
        "fastapi.dependencies.utils",
        "get_dependant",
        "path, call, name, own_oauth_scopes, parent_oauth_scopes, use_cache, scope, concurrency",
    ),
    "poll_task_socket": Patch(
        supervisor.InProcessTestSupervisor,
        "_service_subprocess",
        "self, max_wait_time, raise_on_timeout, expect_signal",
    ),
    "field_validator": Patch(task_runner, "TypeAdapter"),
    "check_schema": Patch(jsonschema.validators.validator_for({}), "check_schema", "schema, format_checker"),
    # Throughout a run; see `logs`, `hooks` and `project`.
    "log_handlers": Patch(logging.root, "handlers"),
    "show_warning": Patch(warnings, "showwarning"),
    "create_template_env": Patch(
        templater,
        "create_template_env",
        "native, searchpath, template_undefined, jinja_environment_kwargs, "
        "user_defined_macros, user_defined_filters",
    ),
    "get_variable": Patch(context, "_get_variable", "key, deserialize_json"),
    "get_connection": Patch(context, "_get_connection", "conn_id"),
    # While the file is parsed; see `hooks`.
    "import_dag_file": Patch(PythonDagImporter, "_load_modules", "self, definition, result, bundle"),
    "read_dag_file": Patch(FilesystemDagDefinition, "read_bytes", "self"),
    "executor_exists": Patch(dagbag, "_executor_exists", "executor_name, team_name"),
    "create_dag": Patch(DAG, "__attrs_post_init__", "self"),
    "add_task": Patch(DAG, "add_task", "self, task"),
    "load_template_files": Patch(BaseOperator, "resolve_template_files", "self"),
    # While tasks run; see `scheduler`, `hooks`, `shell`, `clock`, `triggers` and `templates`.
    "execute_task": Patch(task_runner, "_run_task_and_map_outcome", "ti, context, log"),
    "render_fields": Patch(
        BaseOperator,
        "_do_render_template_fields",
        "self, parent, template_fields, context, jinja_env, seen_oids",
    ),
    "render_value": Patch(BaseOperator, "render_template", "self, content, context, jinja_env, seen_oids"),
    "render_compiled": Patch(BaseOperator, "_render", "self, template, context, dag"),
    "store_fields": Patch(task_runner, "_serialize_rendered_fields", "task"),
    "pull_xcom": Patch(
        task_runner.RuntimeTaskInstance,
        "xcom_pull",
        "self, task_ids, dag_id, key, include_prior_dates, map_indexes, default, run_id",
    ),
    "run_callbacks": Patch(task_runner, "_run_task_state_change_callbacks", "task, kind, context, log"),
    "call_notifier": Patch(BaseNotifier, "__call__", "self, *args"),
    "send_request": Patch(supervisor.InProcessSupervisorComms, "send", "self, msg"),
    "send_request_async": Patch(supervisor.InProcessSupervisorComms, "asend", is_new=True),
    "handle_request": Patch(supervisor.InProcessTestSupervisor, "_handle_request", "self, msg, log, req_id"),
    "start_shell": Patch(subprocess_hook, "Popen"),
    "sensor_time": Patch(sensor, "time"),
    "wait_sensor_sleep": Patch("airflow.providers.standard.sensors.time_delta", "sleep"),
    "dag_run_wait_time": Patch(task_runner, "time"),
    "trigger_thread": Patch("asgiref.sync:SyncToAsync", "__call__", "self, *args, **kwargs"),
    "trigger_sleep": Patch(asyncio, "sleep", "delay, result"),
}

_applied: set[str] = set()
_never_undone = contextlib.ExitStack()


@contextlib.contextmanager
def replaced(**values: Any) -> Iterator[None]:
    """Put values in place of the named originals."""
    if twice := _applied & values.keys():
        raise RuntimeError(f"Already patched: {sorted(twice)}")
    with contextlib.ExitStack() as stack:
        for key in sorted(values, key=list(PATCHES).index):
            patch = PATCHES[key]
            stack.enter_context(mock.patch.object(patch.owner, patch.name, values[key], create=patch.is_new))
            _applied.add(key)
            stack.callback(_applied.remove, key)
        yield


def wrapped(**wrappers: Callable[..., Any]) -> contextlib.AbstractContextManager[None]:
    """Send each call of the named functions to `wrapper(original, *args, **kwargs)`."""
    return replaced(**{key: _wrap(PATCHES[key], wrapper) for key, wrapper in wrappers.items()})


def settings(**variables: str) -> contextlib.AbstractContextManager[Any]:
    """Change some of Airflow's settings, by their environment variables."""
    return mock.patch.dict(os.environ, variables)


def keep(patches: contextlib.AbstractContextManager[None]) -> None:
    """Apply patches for the rest of the process's life."""
    _never_undone.enter_context(patches)


def _wrap(patch: Patch, wrapper: Callable[..., Any]) -> Callable[..., Any]:
    original = getattr(patch.owner, patch.name)

    @functools.wraps(original, updated=())
    def call(*args: Any, **kwargs: Any) -> Any:
        return wrapper(original, *args, **kwargs)

    return call
