"""The caller's side of the engine: starts the daemon when needed, sends it jobs, and waits for results."""

import contextlib
import os
import socket
import sys
import threading
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

import msgspec
from msgspec.structs import replace

from daglings.engine import channel, hitl, limits, run_requests
from daglings.engine.channel import Channel, Opening
from daglings.engine.hitl import HitlResponse
from daglings.engine.home import HOME_VARIABLE, engine_home, log_path, socket_path
from daglings.errors import EngineError
from daglings.record import Error, Request, Run

AIRFLOW_WORKER = "daglings.engine.worker"
RENDER_WORKER = "daglings.engine.worker.render_only"

# Nothing else of the user's environment reaches Airflow or a DAG.
_INHERITED = ("PATH", "DAGLINGS_ENGINE_MODE", "DAGLINGS_ENGINE_IDLE")


_instead_of_starting: Callable[[], NoReturn] | None = None


def never_start(instead: Callable[[], NoReturn]) -> None:
    """For a worker that sends jobs itself. A daemon that it started would be killed when its own job ends."""
    global _instead_of_starting
    _instead_of_starting = instead


class Reply(NamedTuple):
    result: bytes | None
    """The worker's answer as JSON, unless it died without giving one."""
    stopped: str | None
    """The limit that ended the job, if one did."""


class Job:
    """Work for a warm process. It starts at once, and closing it ends that process and all its children.

    A `repeatable` job starts again if the daemon is killed, and once if its worker is: only a second crash shows
    that the job itself is the cause. A job that can have effects outside its own folder must not be repeatable.
    """

    def __init__(
        self,
        module: str,
        body: Any,
        *,
        timeout: float,
        live: bool = False,
        repeatable: bool = False,
        timeout_per_task: bool = False,
    ) -> None:
        self._opening = Opening("job", module, timeout, live, timeout_per_task)
        self._repeatable = repeatable
        # What to send again if the job has to go to a new daemon.
        self._inputs = [body]
        self._sending = threading.Lock()
        self._closed = False
        self._has_started = False
        self._channel = _open(self._opening, self._inputs)

    def send(self, body: Any) -> None:
        """Pass more input to the running job."""
        with self._sending:
            if self._can_be_sent_again():
                self._inputs.append(body)
            # If the daemon has gone, `wait` finds that out.
            with contextlib.suppress(OSError):
                self._channel.send(channel.INPUT, body)

    def wait(self, on_event: Callable[[Any], None] = lambda event: None) -> Reply:
        repeats_a_crash = self._repeatable
        try:
            for _ in range(4):
                reply = self._read(on_event)
                if reply and repeats_a_crash and reply.stopped == "crash":
                    repeats_a_crash = False
                elif reply:
                    return reply
                if self._closed:
                    raise EngineError("The run was cancelled.")
                if not self._can_be_sent_again():
                    raise EngineError(
                        "The engine was killed during this run. It was not started again, since some of its "
                        "tasks may have done their work. Run it again if that is safe."
                    )
                with self._sending:
                    self._channel.close()
                    self._channel = _open(self._opening, self._inputs)
            raise EngineError(
                f"The engine has stopped several times. Its log is {log_path()}; try `daglings doctor`."
            )
        finally:
            self.close()

    def _can_be_sent_again(self) -> bool:
        return self._repeatable or not self._has_started

    def _read(self, on_event: Callable[[Any], None]) -> Reply | None:
        """None if the daemon has gone, or is out of date."""
        stopped = None
        while not self._closed:
            kind, body = self._channel.receive()
            if kind == channel.RESULT:
                return Reply(body, stopped)
            if kind == channel.FAULT:
                raise EngineError(msgspec.json.decode(body))
            if kind == channel.STARTED:
                self._has_started = True
            elif kind == channel.EVENT:
                on_event(msgspec.json.decode(body))
            elif kind == channel.STOPPED:
                stopped = msgspec.json.decode(body)
            else:
                break
        return Reply(None, stopped) if stopped else None

    def close(self) -> None:
        self._closed = True
        # Wakes another thread that is waiting on this job.
        with contextlib.suppress(OSError):
            self._channel.connection.shutdown(socket.SHUT_RDWR)
        self._channel.close()


def warm_up(module: str = AIRFLOW_WORKER) -> None:
    """Start the engine in the background, and have it keep enough workers ready for several jobs at once."""
    for _ in range(2):
        with contextlib.closing(_open(Opening("warm", module), [])) as opened:
            if opened.receive()[0] == channel.RESULT:
                return


def engine_pid() -> int | None:
    answer = _ask("status")
    return None if answer is None else msgspec.json.decode(answer, type=int)


def is_running() -> bool:
    return engine_pid() is not None


def stop() -> bool:
    """End the engine and everything that it started. False if it was not running."""
    return _ask("stop") is not None


def _ask(action: str) -> bytes | None:
    if (opened := _connect()) is None:
        return None
    with contextlib.closing(opened), contextlib.suppress(ConnectionError):
        opened.send(channel.OPEN, Opening(action))
        return opened.receive()[1] or None
    return None


def _open(opening: Opening, inputs: list[Any]) -> Channel:
    opened = _connect() or (_instead_of_starting or _start)()
    # If the engine has just gone, the first read says so.
    with contextlib.suppress(ConnectionError):
        opened.send(channel.OPEN, opening)
        for body in inputs:
            opened.send(channel.INPUT, body)
    return opened


def _connect() -> Channel | None:
    path = socket_path()
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.connect(str(path))
    except OSError:
        connection.close()
        return None
    return Channel(connection)


def _start() -> Channel:
    import subprocess

    from filelock import FileLock

    home = engine_home()
    with FileLock(home / "start.lock"):
        if opened := _connect():
            return opened
        environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        with log_path().open("wb") as log:
            # Returns once the daemon is listening and has detached.
            subprocess.run(
                [sys.executable, "-P", "-m", "daglings.engine.daemon.server"],
                env={**environment, HOME_VARIABLE: str(home)},
                cwd=home,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                check=False,
            )
        if opened := _connect():
            return opened
    raise EngineError(f"The engine did not start:\n{log_path().read_text()[-1500:]}")


_REASONS = {
    "time": "Stopped after {timeout:g} seconds, {where}. Look for a loop or a wait that never ends.",
    "memory": f"Stopped for using over {limits.MEMORY_BYTES // limits.MB} MB of memory, {{where}}. "
    "Work on the data a piece at a time.",
    "output": "Stopped for too much output, {where}. Look for a loop that prints and never ends.",
    "crash": "Python ended unexpectedly, {where}. "
    "Look for os._exit() or a kill. To make a task fail, raise an exception.",
}


class RunJob:
    """A DAG run that has been sent to the engine. Several can run at once, on all cores."""

    def __init__(self, request: Request) -> None:
        # A faulty answer is refused now. During the run it would look like the DAG's fault.
        hitl.read_answers(request.inputs)
        run_requests.check(request.inputs)
        self.request = request
        self._job = Job(
            AIRFLOW_WORKER if request.action == "run" else RENDER_WORKER,
            request,
            timeout=request.timeout,
            live=request.live,
            repeatable=request.confined,
            timeout_per_task=request.timeout_per_task,
        )
        self._record: Run | None = None

    def result(self, on_event: Callable[[dict[str, Any]], None] = lambda event: None) -> Run:
        """Wait for the record.

        An event tells of a task's new state, `{"task": name, "state": state}`, or of what a person could now
        do in a live run, `{"wanted": a hitl.RequiredActions}`.
        """
        if self._record is None:
            self._record = self._wait(on_event)
        return self._record

    def send(self, message: dict[str, Any]) -> None:
        """Tell a live run something; see `worker.messages`."""
        self._job.send(message)

    def answer(self, name: str, answer: HitlResponse) -> None:
        """Answer one of a live run's questions. If Airflow refuses, the question is asked again."""
        self.send({"answers": name, "with": answer})

    def leave(self) -> None:
        """Tell a live run that nobody is there any more."""
        self.send({"nobody": True})

    def cancel(self) -> None:
        self._job.close()

    def _wait(self, on_event: Callable[[dict[str, Any]], None]) -> Run:
        where = f"while the file was being parsed{'' if self.request.action == 'run' else ' or rendered'}"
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
            tasks = (task for run in (record, *record.other_runs) for task in run.tasks)
            place = next((task.place for task in tasks if task.task_id == gave_up["task_id"]), None)
            return replace(record, error=Error.at(place, gave_up["gave_up"]))
        limit = record.limit or reply.stopped or "crash"
        message = _REASONS[limit].format(timeout=self.request.timeout, where=where)
        error = replace(record.error or Error(type="", message=""), message=message)
        return replace(record, limit=limit, error=error)


def run(request: Request) -> Run:
    return RunJob(request).result()
