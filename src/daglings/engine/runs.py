"""One DAG run, as its caller sees it."""

from collections.abc import Callable
from typing import Any

import msgspec
from msgspec.structs import replace

from daglings.engine import limits
from daglings.engine.client import AIRFLOW_WORKER, Job
from daglings.record import Error, Request, Run

_REASONS = {
    "time": "Stopped after {timeout:g} seconds, {where}. Look for a loop or a wait that never ends.",
    "memory": f"Stopped for using over {limits.MEMORY_BYTES // limits.MB} MB of memory, {{where}}. "
    "Work on the data a piece at a time.",
    "output": "Stopped for a flood of output, {where}. Look for a loop that prints and never ends.",
    "crash": "Python ended abruptly, {where}. "
    "Look for os._exit() or a kill. To make a task fail, raise an exception.",
}


class RunJob:
    """A run under way. Several of them go on side by side, on all cores."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self._job = Job(AIRFLOW_WORKER, request, timeout=request.timeout, live=request.live)
        self._record: Run | None = None

    def result(self, on_event: Callable[[dict[str, Any]], None] = lambda event: None) -> Run:
        """Wait for the record. An event tells of a task's new state: `{"task": id, "state": state}`."""
        if self._record is None:
            self._record = self._wait(on_event)
        return self._record

    def send(self, message: dict[str, Any]) -> None:
        """Tell a live run something; see `worker.conversation`."""
        self._job.send(message)

    def cancel(self) -> None:
        self._job.close()

    def _wait(self, on_event: Callable[[dict[str, Any]], None]) -> Run:
        where = "while the file was being parsed"

        def follow(event: dict[str, Any]) -> None:
            nonlocal where
            if "task" in event:
                where = f"{'in' if event['state'] == 'running' else 'after'} the task {event['task']}"
            on_event(event)

        reply = self._job.wait(follow)
        record = msgspec.json.decode(reply.result, type=Run) if reply.result else Run(state="stopped")
        if record.state != "stopped":
            return record
        limit = record.limit or reply.stopped or "crash"
        message = _REASONS[limit].format(timeout=self.request.timeout, where=where)
        error = replace(record.error or Error(type="", message=""), message=message)
        return replace(record, limit=limit, error=error)


def run(request: Request) -> Run:
    return RunJob(request).result()
