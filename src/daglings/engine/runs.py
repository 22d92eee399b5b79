"""One DAG run, as its caller sees it."""

from collections.abc import Callable
from typing import Any

import msgspec
from msgspec.structs import replace

from daglings.engine import limits, scripts
from daglings.engine.client import AIRFLOW_WORKER, Job
from daglings.engine.scripts import Answer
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
        scripts.check(request.inputs)
        self.request = request
        self._job = Job(AIRFLOW_WORKER, request, timeout=request.timeout, live=request.live)
        self._record: Run | None = None

    def result(self, on_event: Callable[[dict[str, Any]], None] = lambda event: None) -> Run:
        """Wait for the record.

        An event tells of a task's new state, `{"task": name, "state": state}`, or of what a person could now
        do in a live run, `{"wanted": a live.Wanted}`.
        """
        if self._record is None:
            self._record = self._wait(on_event)
        return self._record

    def send(self, message: dict[str, Any]) -> None:
        """Tell a live run something; see `worker.conversation`."""
        self._job.send(message)

    def answer(self, name: str, answer: Answer) -> None:
        """Answer one of a live run's questions. If Airflow refuses, the question is asked again."""
        self.send({"answers": name, "with": answer})

    def leave(self) -> None:
        """Tell a live run that nobody is there any more."""
        self.send({"nobody": True})

    def cancel(self) -> None:
        self._job.close()

    def _wait(self, on_event: Callable[[dict[str, Any]], None]) -> Run:
        where = "while the file was being parsed"
        gave_up: dict[str, Any] = {}

        def follow(event: dict[str, Any]) -> None:
            nonlocal where
            if "task" in event:
                where = f"{'in' if event['state'] == 'running' else 'after'} the task {event['task']}"
            elif "gave_up" in event:
                gave_up.update(event)
            on_event(event)

        reply = self._job.wait(follow)
        record = msgspec.json.decode(reply.result, type=Run) if reply.result else Run(state="stopped")
        if record.state != "stopped":
            return record
        if gave_up:
            place = next((task.place for task in record.tasks if task.task_id == gave_up["task_id"]), None)
            at = {} if place is None else msgspec.structs.asdict(place)
            return replace(record, error=Error(type="", message=gave_up["gave_up"], **at))
        limit = record.limit or reply.stopped or "crash"
        message = _REASONS[limit].format(timeout=self.request.timeout, where=where)
        error = replace(record.error or Error(type="", message=""), message=message)
        return replace(record, limit=limit, error=error)


def run(request: Request) -> Run:
    return RunJob(request).result()
