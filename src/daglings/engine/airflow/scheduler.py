"""One DAG run in Airflow's database. Airflow's rules decide which tasks are ready, and its task runner runs them."""

import contextlib
import math
import signal
import threading
import time
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple
from uuid import UUID

import structlog
from airflow.api_fastapi.execution_api.datamodels.taskinstance import task_instance_to_runtime
from airflow.dag_processing.dagbag import DagBag
from airflow.models import TaskInstance
from airflow.models.xcom import XComModel
from airflow.sdk import timezone
from airflow.sdk.api.client import ServerResponseError
from airflow.sdk.api.datamodels import _generated
from airflow.sdk.execution_time import supervisor
from airflow.ti_deps.dependencies_states import SCHEDULEABLE_STATES
from airflow.utils.state import State, TaskInstanceState
from sqlalchemy import String, select, type_coerce
from sqlalchemy.orm import Session

from daglings.engine.airflow import api, patches, scheduler_job, values
from daglings.engine.airflow.events import (
    CallbacksEnded,
    Event,
    Listener,
    Noted,
    TaskEnded,
    TaskKey,
    TaskStarted,
)
from daglings.engine.airflow.hooks import Hooks
from daglings.engine.airflow.task_process import TaskProcess

_TIMER_ERROR_SECONDS = 0.1
_TASK_INSTANCE_AS_SENT: Any = _generated.TaskInstance
_DUE_BY_THE_CLOCK = (TaskInstanceState.UP_FOR_RETRY, TaskInstanceState.UP_FOR_RESCHEDULE)


class WaitingTask(NamedTuple):
    run: "ActiveRun"
    key: TaskKey
    state: str
    until: float
    """When its retry is due, or when its trigger or its question times out. Infinite if there is no such time."""
    row: Any
    """Airflow's row for it, for the adapter's other modules."""


class RunTimedOut(BaseException):
    """Ends the running task when the run has passed its `dagrun_timeout`."""


class ActiveRun:
    def __init__(
        self,
        row: Any,
        bag: DagBag,
        stored: Any,
        session: Session,
        hooks: Hooks,
        listener: Listener,
    ) -> None:
        """`row` is Airflow's DAG run, `stored` the scheduler's form of its DAG, and `bag` has the parsed form."""
        self.session = session
        self.row = row
        self.has_deadlines = bool(stored.deadline)
        self._listener = listener
        self._processes: dict[TaskKey, TaskProcess] = {}
        self.has_timed_out = False
        self._final_state: str | None = None
        self.trigger_errors: dict[TaskKey, BaseException] = {}
        self._bag = bag
        self._stored = stored
        self.tasks = bag.dags[stored.dag_id].task_dict
        self._positions = {task_id: position for position, task_id in enumerate(self.tasks)}
        self._hooks = hooks
        self._reset_masker = hooks.reset_masker
        # By ids as SQLite stores them. Making and hashing a UUID for every task, after each task, would be slow.
        self._states: dict[str, str | None] = {}
        self._instances: dict[str, Any] = {}

    @property
    def state(self) -> str:
        return self._final_state or str(values.plain(self.row.state))

    @property
    def times_out_at(self) -> float:
        timeout = self._stored.dagrun_timeout
        return (
            (self.row.start_date + timeout).timestamp() if timeout and self.state == "running" else math.inf
        )

    @property
    def size(self) -> int:
        return len(self._instances)

    def close(self) -> None:
        """Keep the present state. If Airflow clears the run later, its row is used for a new one."""
        self._final_state = self.state

    def take_events(self) -> None:
        """From now on, what is logged or printed belongs to this run."""
        self._hooks.listener = self._listener

    def emit(self, event: Event) -> None:
        self.take_events()
        self._hooks.emit(event)

    def count_as_done(self, task_ids: Collection[str], xcoms: dict[str, dict[str, Any]]) -> None:
        """Mark tasks as successes, with these XComs. For a mapped task, a list has one value for each instance."""
        for ti in self.row.get_task_instances(session=self.session):
            if ti.task_id not in task_ids:
                continue
            ti.state = TaskInstanceState.SUCCESS
            given = xcoms.get(ti.task_id, {})
            if getattr(self.tasks[ti.task_id], "multiple_outputs", False) and isinstance(
                returned := given.get("return_value"), dict
            ):
                given = returned | given
            for key, value in given.items():
                if ti.map_index >= 0 and isinstance(value, list):
                    value = [*value[ti.map_index :], None][0]
                length = len(value) if key == "return_value" and isinstance(value, list | dict) else None
                XComModel.set_for_attempt(
                    task_instance_id=ti.id,
                    key=key,
                    value=value,
                    serialize=False,
                    mapped_length=length,
                    session=self.session,
                )
        self.session.commit()

    def task_instances(self) -> list[Any]:
        self._read_changes()
        return list(self._instances.values())

    def task_states(self) -> dict[TaskKey, str | None]:
        return {key_of(ti): values.plain(ti.state) for ti in self.task_instances()}

    def ready_tasks(self) -> list[Any]:
        """The task instances that can run now, in the file's order. With none, the run is waiting or has ended."""
        has_checked_all = False
        while self.state == "running":
            if time.time() > self.times_out_at:
                self.schedule()
                return []
            if changed := self._read_changes():
                ready, has_checked_all = self._check_after(changed), False
            elif has_checked_all:
                break
            else:
                ready, has_checked_all = self._check_all(), True
            self.session.commit()
            if ready:
                # Mapping may have just made them.
                self._instances |= {ti.id.hex: ti for ti in ready}
                return sorted(ready, key=lambda ti: (self._positions[ti.task_id], ti.map_index))
        return []

    def _read_changes(self) -> list[Any]:
        """Load the task instances whose state has changed. Loading them all, each time, would be too slow."""
        query = select(type_coerce(TaskInstance.id, String), TaskInstance.state).filter_by(
            dag_id=self.row.dag_id, run_id=self.row.run_id
        )
        before, self._states = self._states, dict(self.session.execute(query).tuples().all())
        ids = [UUID(id_) for id_, state in self._states.items() if before.get(id_, "new") != state]
        rows = select(TaskInstance).where(TaskInstance.id.in_(ids)).execution_options(populate_existing=True)
        changed = list(self.session.scalars(rows)) if ids else []
        for ti in changed:
            ti.task = self._stored.get_task(ti.task_id)
            self._instances[ti.id.hex] = ti
        # A retry gets a new row.
        for id_ in before.keys() - self._states.keys():
            del self._instances[id_]
        return changed

    def _check_after(self, changed: list[Any]) -> list[Any]:
        """Apply Airflow's rules to these tasks and to those straight after them, which keeps a large DAG quick."""
        near = {task_id for ti in changed for task_id in (ti.task_id, *ti.task.downstream_task_ids)}
        candidates, finished = [], []
        for id_, ti in self._instances.items():
            if (state := self._states[id_]) in State.finished:
                finished.append(ti)
            elif state in _DUE_BY_THE_CLOCK or (state in SCHEDULEABLE_STATES and ti.task_id in near):
                candidates.append(ti)
        # A trigger, or an answer from a person, makes a task `scheduled`.
        resumed = [ti for ti in changed if ti.state == TaskInstanceState.SCHEDULED]
        return [*resumed, *self.row._get_ready_tis(candidates, finished, session=self.session)[0]]

    def _check_all(self) -> list[Any]:
        """Apply Airflow's rules to every task, and to the run."""
        ready, callback = self.row.update_state(session=self.session, execute_callbacks=False)
        self._call_back(callback)
        return list(ready)

    def schedule(self) -> None:
        """Give the run its turn in Airflow's scheduler, which schedules its ready tasks, or ends it."""
        self.take_events()
        self.has_timed_out = time.time() > self.times_out_at
        self.session.commit()
        callback = scheduler_job.schedule_run(self.row.id)
        self.session.refresh(self.row)
        self._call_back(callback)

    @contextlib.contextmanager
    def calling_back(self, argument: str, task_instance_id: UUID | None = None) -> Iterator[None]:
        """For callbacks that belong to no task."""
        self.take_events()
        self._reset_masker()
        with api.supervising(task_instance_id)():
            yield
        self.emit(CallbacksEnded(argument))

    def _call_back(self, request: Any) -> None:
        """Run the DAG's own callbacks, as a DAG processor does."""
        self.session.commit()
        if request:
            from airflow.dag_processing.processor import _execute_dag_callbacks

            kind = "on_failure_callback" if request.is_failure_callback else "on_success_callback"
            last = request.context_from_server.last_ti
            with self.calling_back(kind, last.id if last else None):
                _execute_dag_callbacks(self._bag, request, structlog.get_logger().bind(kind=kind))

    def waiting_tasks(self) -> list[WaitingTask]:
        waiting = []
        for ti in self._instances.values():
            if ti.state is not None and ti.state not in State.finished:
                is_retry = ti.state == TaskInstanceState.UP_FOR_RETRY
                until = (ti.retry_at or ti.next_retry_datetime()) if is_retry else ti.trigger_timeout
                waiting.append(
                    WaitingTask(self, key_of(ti), ti.state, until.timestamp() if until else math.inf, ti)
                )
        return waiting

    def suspended(self, key: TaskKey) -> contextlib.AbstractContextManager[float]:
        """For a running task to enter while it sleeps; see `TaskProcess.suspended`."""
        return self._processes[key].suspended()

    def run_task(self, ti: Any) -> float | None:
        """Run a ready task instance. If it asks to be rescheduled, the result is the time that it asks for."""
        self.session.refresh(ti)
        # An earlier task may have skipped it, or failed it through the DAG's `fail_fast`.
        if ti.state in State.finished or time.time() > self.times_out_at:
            self.session.commit()
            return None
        key, task = key_of(ti), self.tasks[ti.task_id]
        ti.try_number, ti.state, ti.scheduled_dttm = (
            max(1, ti.try_number),
            TaskInstanceState.QUEUED,
            timezone.utcnow(),
        )
        self.session.commit()
        # It may come back in the state that it had before, and must then be loaded again.
        self._states[ti.id.hex] = ti.state
        self._reset_masker()
        self.emit(TaskStarted(key, ti.try_number))
        result: Any = None
        try:
            with TaskProcess(key, self._hooks) as self._processes[key], self._ending_at_the_timeout():
                # In a loop, the row's index is the number of the pass, which the task does not have.
                index = key.map_index if task.get_needs_expansion() else -1
                about = task_instance_to_runtime(ti, model=_TASK_INSTANCE_AS_SENT, map_index=index)
                result = supervisor.run_task_in_process(about, task, api.client(ti.id))
            ended = TaskEnded(key, values.plain(result.state), result.error, result.ti.rendered_map_index)
        except RunTimedOut:
            ended = TaskEnded(key, "skipped")
        except Exception as error:
            # Such as an invalid param, which Airflow meets while it builds the task's context.
            self.session.refresh(ti)
            ti.set_state(TaskInstanceState.FAILED, session=self.session)
            self.session.commit()
            ended = TaskEnded(key, "failed", error)
        self._processes.pop(key, None)
        self._hooks.end_task()
        self._name_the_cause(key, ended.error)
        self._hooks.emit(ended)
        return (
            result.msg.reschedule_date.timestamp() if result and ended.state == "up_for_reschedule" else None
        )

    def _name_the_cause(self, key: TaskKey, error: BaseException | None) -> None:
        """Airflow leaves the cause of these errors in the logs of its other services."""
        if cause := self.trigger_errors.pop(key, None):
            message = f"The trigger failed. {type(cause).__name__}: {cause}"
            if error and str(error) == "Trigger failure":
                error.args, error.__cause__ = (message,), cause
            else:
                self._hooks.emit(Noted(message))
        elif isinstance(error, ServerResponseError):
            error.args = (api.refusal(error),)

    @contextlib.contextmanager
    def _ending_at_the_timeout(self) -> Iterator[None]:
        timeout = self.times_out_at

        def interrupt(*_: Any) -> None:
            # The signal may be for a suspended task of another run.
            if time.time() > timeout - _TIMER_ERROR_SECONDS:
                raise RunTimedOut

        def execute(original: Callable[..., Any], *args: Any) -> Any:
            # Another task may need the patch while this one is suspended.
            patch.close()
            signal.signal(signal.SIGUSR2, interrupt)
            # Not an alarm, since the task's own `execution_timeout` is one.
            timer = threading.Timer(
                timeout - time.time(), signal.pthread_kill, [threading.get_ident(), signal.SIGUSR2]
            )
            timer.start()
            try:
                outcome = original(*args)
            finally:
                signal.signal(signal.SIGUSR2, signal.SIG_IGN)
                timer.cancel()
            # A real worker is stopped at this point, so it reports no state and calls no callback.
            if isinstance(outcome[2], RunTimedOut) or time.time() > timeout:
                raise RunTimedOut
            return outcome

        with contextlib.ExitStack() as patch:
            if timeout < math.inf:
                patch.enter_context(patches.wrapped(execute_task=execute))
            yield


def key_of(ti: Any) -> TaskKey:
    return TaskKey(ti.task_id, ti.map_index)
