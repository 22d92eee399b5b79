"""Measures a running job against its limits."""

import contextlib
import time
from pathlib import Path

import psutil

from daglings.engine import limits, processes
from daglings.engine.channel import Opening
from daglings.engine.live import WAITING_FILE

OUTPUT_FILE = "output"


class Meter:
    """Counts time spent computing or sleeping, but not queueing for a CPU: a busy machine costs nothing."""

    def __init__(self, worker: psutil.Process, folder: Path, opening: Opening) -> None:
        self._worker = worker
        self._output = folder / OUTPUT_FILE
        self._waiting = folder / WAITING_FILE
        self._opening = opening
        self._spent = 0.0
        self._read_at = time.monotonic()
        self._cpu = self._sample([worker])[0]
        self.seen: set[psutil.Process] = set()

    def exceeded(self) -> str | None:
        """The name of the limit that the job is over, if any."""
        family = processes.family(self._worker)
        self.seen = {process for process in self.seen if process.is_running()} | set(family)
        cpu, memory, runnable = self._sample(family)
        now = time.monotonic()
        is_free = runnable or (self._opening.live and self._waiting.exists())
        self._spent += max(cpu - self._cpu, 0 if is_free else now - self._read_at)
        self._cpu, self._read_at = cpu, now
        if memory > limits.MEMORY_BYTES:
            return "memory"
        with contextlib.suppress(OSError):
            if self._output.stat().st_size > limits.FLOOD_BYTES:
                return "output"
        return "time" if self._spent > self._opening.timeout else None

    @staticmethod
    def _sample(family: list[psutil.Process]) -> tuple[float, int, bool]:
        cpu, memory, runnable = 0.0, 0, False
        for process in family:
            with contextlib.suppress(psutil.Error), process.oneshot():
                cpu += sum(process.cpu_times()[:4])
                memory += process.memory_info().rss
                # On Linux a thread's id works as a process's. Airflow's API runs in threads of the worker.
                threads = [psutil.Process(thread.id) for thread in process.threads()] if psutil.LINUX else []
                runnable |= psutil.LINUX and any(one.status() == psutil.STATUS_RUNNING for one in threads)
        return cpu, memory, runnable
