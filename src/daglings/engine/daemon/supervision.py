"""Supervises one job: passes its messages on, measures it against its limits, and ends its processes."""

import asyncio
import contextlib
import signal
import time
from pathlib import Path

import psutil

from daglings.engine import channel, limits, processes
from daglings.engine.channel import Opening
from daglings.engine.daemon.pool import Worker, end_worker, read_line

# Longer than most runs take, since a reading looks through every process.
_METER_SECONDS = 0.5
# How long a worker that is over a limit has to send its record.
_GRACE_SECONDS = 3


async def supervise(
    worker: Worker, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, opening: Opening
) -> None:
    meter = Meter(worker.process, worker.folder, opening)
    limit: str | None = None
    # Sent before the worker gets any input, so a client that never reads it knows that nothing ran.
    writer.write(channel.encode(channel.STARTED, None))

    async def pass_input() -> None:
        # Ends when the client goes away, as it does on Ctrl-C.
        while line := await read_line(reader):
            worker.writer.write(line)

    async def pass_output() -> None:
        while line := await read_line(worker.reader):
            if line.startswith(channel.PROGRESS):
                meter.note_progress()
                continue
            writer.write(line)
            if line.startswith((channel.RESULT, channel.FAULT, channel.OUTDATED)):
                return
            with contextlib.suppress(ConnectionError):
                await writer.drain()
        writer.write(channel.encode(channel.STOPPED, limit or "crash"))

    async def enforce_limits() -> None:
        nonlocal limit
        while limit is None:
            await asyncio.sleep(_METER_SECONDS)
            # A process that the worker forked can hold the connection open after the worker's end.
            limit = meter.exceeded() if worker.process.is_running() else "crash"
        writer.write(channel.encode(channel.STOPPED, limit))
        with contextlib.suppress(psutil.Error):
            worker.process.send_signal(signal.SIGUSR1)
        await asyncio.sleep(_GRACE_SECONDS)

    parts = [asyncio.create_task(part()) for part in (pass_input, pass_output, enforce_limits)]
    try:
        await asyncio.wait(parts, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for part in parts:
            part.cancel()
        end_worker(worker)
        # Without Linux's adoption of orphans, having seen a process is the only way to know of it.
        processes.kill(meter.seen)


class Meter:
    """Counts time spent computing or sleeping, but not queueing for a CPU: a busy machine costs nothing."""

    def __init__(self, worker: psutil.Process, folder: Path, opening: Opening) -> None:
        self._worker = worker
        self._output = folder / channel.OUTPUT_FILE
        self._waiting = folder / channel.WAITING_FILE
        self._opening = opening
        self._spent = 0.0
        self._read_at = time.monotonic()
        self._cpu = self._sample([worker])[0]
        self.seen: set[psutil.Process] = set()

    def note_progress(self) -> None:
        if self._opening.timeout_per_task:
            self._spent = 0.0

    def exceeded(self) -> str | None:
        """The name of the limit that the job is over, if any."""
        family = processes.family(self._worker)
        self.seen = {process for process in self.seen if process.is_running()} | set(family)
        cpu, memory, runnable = self._sample(family)
        now = time.monotonic()
        is_free = runnable or (self._opening.live and self._waiting.exists())
        self._spent += max(cpu - self._cpu, 0 if is_free else now - self._read_at)
        self._cpu, self._read_at = cpu, now
        if memory > limits.MEMORY_BYTES and _unshared_memory(family) > limits.MEMORY_BYTES:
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


def _unshared_memory(family: list[psutil.Process]) -> int:
    """Slow to read. A plain sum counts the worker's memory again for each fork, as in a `multiprocessing.Pool`."""
    memory = 0
    for process in family:
        with contextlib.suppress(psutil.Error):
            memory += process.memory_full_info().pss if psutil.LINUX else process.memory_info().rss
    return memory
