"""Has Airflow's task runner render a task's fields, and stops before it would execute the task."""

import copy
import inspect
import math
import re
import uuid
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import jinja2
import structlog
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, Param, XComArg, timezone
from airflow.sdk.api.datamodels import _generated
from airflow.sdk.definitions._internal.expandinput import ListOfDictsExpandInput
from airflow.sdk.definitions._internal.loop import get_enclosing_loop
from airflow.sdk.definitions._internal.types import is_arg_set
from airflow.sdk.exceptions import ParamValidationError
from airflow.sdk.execution_time import task_runner
from airflow.sdk.execution_time.context import set_current_context

from daglings.engine.airflow import masker, runs
from daglings.engine.airflow.comms import RenderingComms
from daglings.engine.airflow.events import Noted, TaskKey, TaskRendered, TaskStarted
from daglings.engine.airflow.hooks import Hooks
from daglings.engine.placeholders import (
    Assumptions,
    MissingValue,
    UnknownKeys,
    accept_placeholders,
    blame,
)

# What earlier runs and other DAGs put in the context.
_FROM_OTHER_RUNS = ("triggering_asset_events", "inlet_events")


class TaskRenderer:
    def __init__(
        self,
        dag: DAG,
        plan: runs.RunPlan,
        conf: dict[str, Any],
        comms: RenderingComms,
        hooks: Hooks,
        assumptions: Assumptions,
    ) -> None:
        self._dag = comms.dag = dag
        self._comms = comms
        self._hooks = hooks
        self._assumptions = assumptions
        self._run = _dag_run(dag, plan, conf)
        self._environment = dag.get_template_env()
        accept_placeholders(self._environment)
        self._reset_masker = masker.checkpoint()
        if plan.run_type == "manual":
            for owner in (dag, *dag.tasks):
                self._assume_required_params(owner.params, conf)
            assumptions.keep()

    def keys(self, task_ids: Iterable[str]) -> list[TaskKey]:
        """Each instance of these tasks. One that is mapped over a placeholder has a single one, with no index."""
        found = []
        for task_id in task_ids:
            count = self._count(self._dag.task_dict[task_id])
            found += [TaskKey(task_id, index) for index in range(count or 0)] or [TaskKey(task_id, -1)]
        return found

    def render(self, keys: Iterable[TaskKey]) -> None:
        with self._hooks.for_the_tasks():
            for key in keys:
                task = self._dag.task_dict[key.task_id]
                # It is mapped over an empty list, so it has no fields to render.
                if key.map_index < 0 and self._count(task) == 0:
                    continue
                result = self._render(task, key, unknown := [])
                if result.error and (unknown := self._unknown_names(task)):
                    result = self._render(task, key, unknown)
                if result.error and self._hooks.failed_field:
                    result = self._with_other_fields(task, result, unknown)
                self._hooks.emit(result)

    def _with_other_fields(self, task: Any, result: TaskRendered, unknown: list[str]) -> TaskRendered:
        """Airflow stops at the first field that fails. So render again, without each one that does."""
        key, assumed = result.key, []
        errors: dict[str, BaseException] = {}
        while result.error and (name := self._hooks.failed_field):
            errors[name] = result.error
            assumed += result.assumed
            result = self._render(task, key, unknown, left_out=errors.keys())
        # The findings see only the last rendering. It is of a true mistake, if there is one.
        chosen = min(errors, key=lambda name: isinstance(errors[name], MissingValue))
        failed = self._render(task, key, unknown, left_out=errors.keys() - {chosen})
        for name, error in errors.items():
            if name != chosen:
                self._hooks.emit(Noted(f"`{name}` could not be rendered either: {error}"))
        return failed._replace(fields=result.fields, assumed=list(dict.fromkeys([*assumed, *result.assumed])))

    def _render(
        self, task: Any, key: TaskKey, unknown: list[str], left_out: Collection[str] = ()
    ) -> TaskRendered:
        self._reset_masker()
        self._hooks.fields_left_out, self._hooks.failed_field = left_out, None
        self._hooks.emit(TaskStarted(key, try_number=0))
        fields, label = {}, None
        error: BaseException | None = None
        try:
            ti = self._task_instance(task, key.map_index)
            context = ti.get_template_context()
            self._assume_context(context, unknown)
            with set_current_context(context):
                context["task"] = ti.task = task.prepare_for_execution()
                ti.render_templates(context=context, jinja_env=self._environment)
            stored = task_runner._serialize_rendered_fields(ti.task)
            fields = {name: one for name, one in stored.items() if name.partition(".")[0] not in left_out}
            label = _map_label(context, ti)
            # An operator with its own `execute` may change the command first.
            if type(ti.task).execute is BashOperator.execute:
                self._hooks.report_command()
        except (Exception, SystemExit) as raised:
            error = raised
        self._hooks.end_task()
        if isinstance(error, jinja2.TemplateNotFound) and _searches_outside_the_project(self._dag):
            error = FileNotFoundError(f"{error.name} may be in a `template_searchpath` outside the project")
            self._assumptions.make("context", "template_searchpath")
        written = [getattr(task, name, None) for name in task.template_fields] if error else fields
        # Read as written, since the error may be that a param cannot be validated.
        params = [task.params.get_param(name).value for name in task.params] if error else ""
        assumed = self._assumptions.take(f"{written}{params}")
        return TaskRendered(key, fields, assumed, error and blame(error, assumed), label)

    def _task_instance(self, task: Any, map_index: int) -> Any:
        self._comms.current_task_id = task.task_id
        from_server = _generated.TIRunContext(
            # A template may change the conf.
            dag_run=self._run.model_copy(update={"conf": copy.deepcopy(self._run.conf)}),
            max_tries=task.retries or 0,
            expanded_ti_count=self._comms.counts.get(task.task_id),
        )
        return task_runner.RuntimeTaskInstance.model_construct(
            id=uuid.uuid4(),
            dag_id=task.dag_id,
            task_id=task.task_id,
            run_id=self._run.run_id,
            try_number=1,
            map_index=max(map_index, 0) if task.get_needs_expansion() else -1,
            queue=task.queue,
            task=task,
            _ti_context_from_server=from_server,
            max_tries=from_server.max_tries,
            start_date=self._run.start_date,
            state=_generated.TaskInstanceState.RUNNING,
        )

    def _unknown_names(self, task: Any) -> list[str]:
        """Names that the task uses, and that a real run may fill with more than this one has."""
        written = getattr(task, "partial_kwargs", None) or vars(task)
        text = str([written.get(name) for name in task.template_fields])
        is_conf_unknown = self._run.run_type == "manual" and not self._run.conf
        names = [*_FROM_OTHER_RUNS, *["conf"] * is_conf_unknown]
        return [name for name in names if re.search(rf"\b{name}\b", text)]

    def _assume_context(self, context: Any, names: list[str]) -> None:
        for name in names:
            if name == "conf":
                context["dag_run"].conf = UnknownKeys(self._assumptions, "conf")
            else:
                context[name] = self._assumptions.make("context", name)
        if get_enclosing_loop(context["task"]):
            context["loop"] = self._assumptions.make("context", "loop")

    def _assume_required_params(self, params: Any, conf: dict[str, Any]) -> None:
        """Whoever starts a run must fill in a param that has no default."""
        for name in list(params) if hasattr(params, "get_param") else []:
            param = params.get_param(name)
            if name not in conf and (param.value is None or not is_arg_set(param.value)):
                try:
                    param.resolve()
                except ParamValidationError:
                    params[name] = Param(self._assumptions.make("param", name))

    def _count(self, task: Any) -> int | None:
        """How many instances a mapped task has. None if it is not mapped, or if only a run could tell."""
        if not task.get_needs_expansion():
            return None
        inputs = [group._expand_input for group in task.iter_mapped_task_groups()]
        inputs += [task._get_specified_expand_input()] if task.is_mapped else []
        self._comms.counts.setdefault(task.task_id, 1)
        try:
            context = self._task_instance(task, 0).get_template_context()
            lists = [_resolved(one, context) for given in inputs for one in _mapped_over(given)]
            count = self._comms.counts[task.task_id] = math.prod(map(len, lists))
        # Rendering meets the same error, and reports it.
        except Exception:
            return None
        finally:
            assumed = self._assumptions.take("")
        if task.is_mapped and isinstance(inputs[-1], ListOfDictsExpandInput) and assumed:
            _assume_arguments(task, lists[-1])
        return None if assumed and count == 1 else count


def _searches_outside_the_project(dag: DAG) -> bool:
    """Such a folder is the deployment's, and what it holds there cannot be known here."""
    dag_folder = Path(dag.fileloc.removesuffix(dag.relative_fileloc or ""))
    folders = map(Path, dag.template_searchpath or [])
    return any(one.is_absolute() and not one.is_relative_to(dag_folder.parent) for one in folders)


def _mapped_over(expand_input: Any) -> list[Any]:
    is_one_list = isinstance(expand_input, ListOfDictsExpandInput)
    return [expand_input.value] if is_one_list else list(expand_input.value.values())


def _resolved(value: Any, context: Any) -> Any:
    return value.resolve(context) if hasattr(value, "resolve") else value


def _assume_arguments(task: Any, arguments: Any) -> None:
    """`expand_kwargs` takes the arguments' names from the XCom too. Assume the ones that must be there."""
    if isinstance(arguments, list) or not isinstance(task._get_specified_expand_input().value, XComArg):
        return
    function = getattr(task, "python_callable", None)
    given = task.partial_kwargs.get("op_kwargs", {}) if function else task.partial_kwargs
    required = [
        name
        for name, one in inspect.signature(function or task.operator_class).parameters.items()
        if one.default is one.empty and one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL)
    ]
    source = task._get_specified_expand_input().value
    names = [name for name in required if name not in given and name != "task_id"]
    task._get_specified_expand_input().value = [_AssumedArguments(source, names)]


class _AssumedArguments:
    def __init__(self, source: Any, names: list[str]) -> None:
        self._source = source
        self._names = names

    def resolve(self, context: Any) -> Mapping[str, Any]:
        first = self._source.resolve(context)[0]
        return first if isinstance(first, Mapping) else {name: first[name] for name in self._names}


def _map_label(context: Any, ti: Any) -> str | None:
    try:
        return task_runner._render_map_index(context, ti, structlog.get_logger())
    # It may use a name that the task sets while it runs.
    except Exception:
        return None


def _dag_run(dag: DAG, plan: runs.RunPlan, conf: dict[str, Any]) -> Any:
    """The run as the API would send it. It goes through JSON, so that dates and names have their usual types."""
    now = timezone.utcnow()
    assets = (
        runs.timetable_of(dag).asset_condition.iter_assets() if plan.run_type == "asset_triggered" else []
    )
    no_source = dict.fromkeys(("source_task_id", "source_dag_id", "source_run_id"))
    events = [
        {"asset": {"name": asset.name, "uri": asset.uri, "extra": asset.extra}, "extra": {}, "timestamp": now}
        | no_source
        | {"source_map_index": -1, "source_aliases": []}
        for _, asset in assets
    ]
    fields = {
        "dag_id": dag.dag_id,
        "start_date": now,
        "end_date": None,
        "state": "running",
        "conf": conf,
        "triggering_user_name": "dag_test",
        "consumed_asset_events": events,
        "partition_key": plan.partition_key,
        "partition_date": plan.partition_date,
    }
    run = _generated.DagRun.model_validate(fields | runs.run_fields(plan))
    return run.model_validate_json(run.model_dump_json())
