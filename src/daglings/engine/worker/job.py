"""Serves one request in a worker process, and then ends the process."""

import contextlib
import os
import resource
import signal
import sys
from pathlib import Path
from types import FrameType
from typing import Literal, NoReturn

import msgspec
from msgspec.structs import replace

from daglings.engine import channel, limits, processes
from daglings.engine.airflow import database
from daglings.engine.channel import Channel
from daglings.engine.sandbox import Sandbox
from daglings.engine.worker import messages
from daglings.engine.worker.folder import RunFolder
from daglings.engine.worker.parser import WrongUse
from daglings.engine.worker.renderer import BatchRenderer
from daglings.record import Request, Run


def prepare(folder: Path) -> None:
    database.start_afresh(folder)


def serve(folder: Path, link: Channel) -> None:
    kind, body = link.receive()
    if kind != channel.INPUT:
        return
    request = msgspec.json.decode(body, type=Request)
    worker_id, parent_id = os.getpid(), os.getppid()
    messages.begin(link, folder)

    def answer(record: Run) -> NoReturn:
        signal.signal(signal.SIGUSR1, signal.SIG_IGN)
        processes.end_children()
        # If the DAG forked, its copy of this process arrives here too. If the parent was killed, the run was cut
        # short through no fault of its own.
        if (os.getpid(), os.getppid()) == (worker_id, parent_id):
            with contextlib.suppress(OSError):
                link.send(channel.RESULT, replace(record, protections=protections))
        os._exit(0)

    def stop(frame: FrameType | None, limit: Literal["output"] | None = None) -> NoReturn:
        try:
            answer(runner.interrupted(frame, limit))
        finally:
            # An exception from here would land in the learner's code, which would then go on.
            os._exit(0)

    confinement = Sandbox(folder) if request.confined else None
    run_folder = RunFolder(folder, request)
    link.filter = lambda body: run_folder.mask.hide(body)
    is_run = request.action == "run"
    if is_run:
        # A worker that only renders has not imported these.
        from daglings.engine.airflow import api
        from daglings.engine.worker.runner import Runner
    runner = (Runner if is_run else BatchRenderer)(
        request, run_folder, lambda: stop(sys._getframe(), "output")
    )
    # A project's files may read anything, as they do in its own Airflow. An answer must not read the solution.
    protections = confinement.seal(run_folder.ports, may_read_all=not is_run) if confinement else []
    if not is_run:
        messages.announce({"protections": protections})
    signal.signal(signal.SIGUSR1, lambda number, frame: stop(frame))
    _set_limits()
    if is_run:
        api.start()
    try:
        answer(runner.run())
    except WrongUse as problem:
        link.send(channel.FAULT, str(problem))


def _set_limits() -> None:
    caps = {resource.RLIMIT_FSIZE: limits.FILE_BYTES, resource.RLIMIT_CORE: 0}
    if sys.platform == "linux":
        caps[resource.RLIMIT_DATA] = limits.MEMORY_BYTES
    for kind, cap in caps.items():
        # Refused when the user's own limit is already lower.
        with contextlib.suppress(ValueError):
            resource.setrlimit(kind, (cap, cap))
