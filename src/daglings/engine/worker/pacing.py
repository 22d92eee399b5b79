"""Makes `dag.test()` repeatable and quick, without changing any decision that Airflow takes."""

import contextlib
import time
from collections.abc import Callable, Iterator
from typing import Any

from airflow.sdk import DAG, TaskInstanceState

from daglings.engine.worker import private
from daglings.engine.worker.clock import Clock
from daglings.record import Request


class Pacer:
    def __init__(self, dag: DAG, request: Request) -> None:
        self._request = request
        self.clock = Clock(on_idle=self._skip_to_next_task)
        self._dag = dag
        self._position = {task_id: position for position, task_id in enumerate(dag.task_dict)}
        self._ready: list[Any] = []
        self._reschedules: dict[tuple[str, int], float] = {}

    @contextlib.contextmanager
    def pacing(self) -> Iterator[None]:
        with (
            self.clock.running(),
            private.wrapped("run_task", self._run_in_order),
            private.wrapped("take_turn", self._note_reschedule),
        ):
            yield

    def _run_in_order(self, run_task: Callable[..., Any], *, ti: Any, task: Any, **options: Any) -> None:
        """`dag.test()` goes through the ready tasks as a set. Take the same ones in the file's order."""
        if not self._ready:
            ready = private.ready_task_instances()
            self._ready = sorted(ready, key=lambda one: (self._position[one.task_id], one.map_index))
        ti = self._ready.pop(0)
        run_task(ti=ti, task=self._dag.task_dict[ti.task_id], **options)

    def _note_reschedule(self, take_turn: Callable[..., Any], *, ti: Any, task: Any) -> Any:
        turn = take_turn(ti=ti, task=task)
        if turn.state == TaskInstanceState.UP_FOR_RESCHEDULE:
            self._reschedules[ti.task_id, ti.map_index] = turn.msg.reschedule_date.timestamp()
        return turn

    def _skip_to_next_task(self) -> None:
        run, session = private.run_under_test()
        due: list[float] = []
        for ti in run.get_task_instances(session=session):
            if ti.state == TaskInstanceState.UP_FOR_RETRY:
                ti.task = run.get_dag().get_task(ti.task_id)
                due.append(ti.next_retry_datetime(session=session).timestamp())
            elif ti.state == TaskInstanceState.UP_FOR_RESCHEDULE:
                due.append(self._reschedules[ti.task_id, ti.map_index])
        if due:
            self.clock.skip(min(due) - time.time())
        else:
            time.sleep(0.01)
