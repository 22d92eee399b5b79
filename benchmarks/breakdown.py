"""Says whose code a graded run spends its CPU in.

    .venv/bin/python benchmarks/breakdown.py [TASKS]

It forks a worker from a warm Airflow, as the engine does. One is profiled, in all its threads, for each
package's share of the Python. Others are left alone, for the time in Python and in the kernel. Linux only.
"""

import cProfile
import gc
import json
import os
import pstats
import re
import socket
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path
from typing import Any

from timing import CHAIN

from daglings.engine import channel, worker
from daglings.engine.channel import Channel
from daglings.engine.home import HOME_VARIABLE
from daglings.record import Request

REPEATS = 15
GROUPS = {
    "Airflow": "airflow",
    "SQLAlchemy and SQLite": "sqlalchemy|aiosqlite|greenlet",
    "Airflow's API and client": "fastapi|starlette|cadwyn|pydantic|httpx2|anyio|svcs",
    "Daglings": "daglings",
}

Function = tuple[str, int, str]


def shares(profiles: list[cProfile.Profile]) -> Counter[str]:
    """Time in the standard library goes to whichever packages called it."""
    stats = pstats.Stats(*profiles).stats  # type: ignore[attr-defined]
    totals: Counter[str] = Counter()

    def charge(function: Function, seconds: float, depth: int = 0) -> None:
        package = re.search(r".*/(?:site-packages|src)/(\w+)", function[0])
        callers = {caller: row[3] for caller, row in stats[function][4].items() if row[3]}
        if package or not callers or depth > 6:
            named = (name for name, pattern in GROUPS.items() if package and re.match(pattern, package[1]))
            totals[next(named, "Other libraries, and the event loop")] += seconds
            return
        for caller, spent in callers.items():
            charge(caller, seconds * spent / sum(callers.values()), depth + 1)

    for function, row in stats.items():
        charge(function, row[2])
    return totals


class Profiling(Channel):
    """Profiles from now until the result is sent, and then sends the shares in its place."""

    def __init__(self, connection: socket.socket) -> None:
        super().__init__(connection)
        self._profiles: list[cProfile.Profile] = []
        threading.setprofile(self._begin)
        self._begin()

    def _begin(self, *_: Any) -> None:
        self._profiles.append(cProfile.Profile(time.thread_time))
        self._profiles[-1].enable()

    def send(self, kind: bytes, body: Any = None) -> None:
        if kind == channel.RESULT:
            self._profiles[0].disable()
            body = shares(self._profiles)
        super().send(kind, body)


def one_run(scratch: str, tasks: int, link: type[Channel]) -> tuple[bytes, Any]:
    folder, (ours, theirs) = Path(tempfile.mkdtemp(dir=scratch)), socket.socketpair()
    if (pid := os.fork()) == 0:
        worker.prepare(folder)
        worker.serve(folder, link(theirs))
    theirs.close()
    near = Channel(ours)
    near.send(
        channel.INPUT, Request(dag_file="f.py", files={"f.py": CHAIN % tasks}, confined=True, graded=True)
    )
    while (message := near.receive())[0] in (channel.EVENT, channel.PROGRESS):
        pass
    return message[1], os.wait4(pid, 0)[2]


def main() -> None:
    tasks = int(sys.argv[1]) if sys.argv[1:] else 1
    with tempfile.TemporaryDirectory(dir="/tmp") as scratch:
        os.environ[HOME_VARIABLE] = scratch
        gc.disable()
        worker.warm(Path(tempfile.mkdtemp(dir=scratch)))
        usages = [one_run(scratch, tasks, Channel)[1] for _ in range(REPEATS)]
        totals = json.loads(one_run(scratch, tasks, Profiling)[0])
    user, system, faults = (
        statistics.median(getattr(usage, f"ru_{name}") for usage in usages)
        for name in ("utime", "stime", "minflt")
    )
    print(
        f"{tasks} tasks: {user * 1000:.0f} ms in Python, {system * 1000:.0f} ms in the kernel, {faults} page faults"
    )
    for name, seconds in Counter(totals).most_common():
        print(f"| {name} | {seconds / sum(totals.values()):.0%} |")


if __name__ == "__main__":
    main()
