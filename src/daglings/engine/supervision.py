"""Sees one job through: passes its messages on, holds it to its limits, and clears up after it."""

import asyncio
import contextlib
import signal

import psutil

from daglings.engine import channel, processes
from daglings.engine.channel import Opening
from daglings.engine.meter import Meter
from daglings.engine.pool import Worker, end_worker, read_line

# Longer than most runs take, since a reading looks through every process.
_METER_SECONDS = 0.5
_LAST_WORDS_SECONDS = 3


async def supervise(
    worker: Worker, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, opening: Opening
) -> None:
    meter = Meter(worker.process, worker.folder, opening)
    limit: str | None = None

    async def pass_input() -> None:
        # Ends when the client goes away, as it does on Ctrl-C.
        while line := await read_line(reader):
            worker.writer.write(line)

    async def pass_output() -> None:
        while line := await read_line(worker.reader):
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
        await asyncio.sleep(_LAST_WORDS_SECONDS)

    parts = [asyncio.create_task(part()) for part in (pass_input, pass_output, enforce_limits)]
    try:
        await asyncio.wait(parts, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for part in parts:
            part.cancel()
        end_worker(worker)
        # Without Linux's adoption of orphans, having seen a process is the only way to know of it.
        processes.kill(meter.seen)
