"""The daemon's main loop: listens on the socket, queues jobs, and gives each one to a warm worker."""

import asyncio
import contextlib
import os
import shutil
import signal
import socket
import sysconfig
import time
from pathlib import Path

import msgspec
import psutil

from daglings.engine import channel, limits, processes
from daglings.engine.channel import Opening
from daglings.engine.client import AIRFLOW_WORKER, RENDER_WORKER
from daglings.engine.daemon.pool import Pool, Worker, read_line
from daglings.engine.daemon.supervision import supervise
from daglings.engine.home import PACKAGE, PACKAGE_DATA, engine_home, scratch_folder, socket_path
from daglings.errors import EngineError


def _installation_stamp() -> list[int]:
    """Changes when this package is edited, or anything is installed beside it."""
    stamps = [Path(sysconfig.get_path("purelib")).stat().st_mtime_ns]
    for folder, subfolders, names in os.walk(PACKAGE):
        subfolders[:] = [name for name in subfolders if name not in (PACKAGE_DATA.name, "__pycache__")]
        for name in names:
            with contextlib.suppress(FileNotFoundError):
                stamps.append(os.stat(f"{folder}/{name}").st_mtime_ns)  # noqa: PTH116 (twice as fast)
    return stamps


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        # A task may have taken away its own permission to a subfolder.
        for parent, subfolders, _ in os.walk(folder):
            for path in (Path(parent, name) for name in subfolders):
                with contextlib.suppress(OSError):
                    if not path.is_symlink():
                        path.chmod(0o700)
        shutil.rmtree(folder, ignore_errors=True)


class Daemon:
    def __init__(self, listener: socket.socket) -> None:
        self._listener = listener
        self._socket_id = socket_path().stat().st_ino
        self._stamp = _installation_stamp()
        self._scratch = scratch_folder(os.getpid())
        self._pools: dict[str, Pool] = {}
        self._clients: set[asyncio.StreamWriter] = set()
        self._jobs = 0
        self._stamp_read_at = 0.0
        self._last_used = time.monotonic()
        self._ending = asyncio.Event()
        self._stop_requests: list[asyncio.StreamWriter] = []

    async def serve(self) -> None:
        for old in engine_home().glob("scratch-*"):
            if not psutil.pid_exists(int(old.name.partition("-")[2])):
                _remove(old)
        self._scratch.mkdir(exist_ok=True)
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self._ending.set)
        await asyncio.start_unix_server(self._greet, sock=self._listener, limit=limits.MESSAGE_BYTES)
        idle_limit = float(os.environ.get("DAGLINGS_ENGINE_IDLE", limits.IDLE_SECONDS))
        while not self._ending.is_set():
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._ending.wait(), 1)
            idle = time.monotonic() - self._last_used > idle_limit
            if not self._clients and (idle or not self._is_reachable()):
                break
        self._withdraw()
        # A client that only lost its connection might send its job again.
        for writer in self._clients:
            writer.write(channel.encode(channel.FAULT, "The engine was stopped, and this run with it."))
        processes.end_children()
        _remove(self._scratch)
        for writer in self._stop_requests:
            writer.write(channel.encode(channel.RESULT, True))
        os._exit(0)

    def _is_reachable(self) -> bool:
        try:
            return socket_path().stat().st_ino == self._socket_id
        except FileNotFoundError:
            return False

    def _withdraw(self) -> None:
        """Take no more clients. Jobs under way go on."""
        if self._is_reachable():
            socket_path().unlink()

    async def _greet(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if not (line := await read_line(reader)):
            return writer.close()
        opening = msgspec.json.decode(line[1:], type=Opening)
        if opening.action == "stop":
            self._stop_requests.append(writer)
            return self._ending.set()
        self._clients.add(writer)
        try:
            await self._answer(opening, reader, writer)
        except EngineError as error:
            writer.write(channel.encode(channel.FAULT, str(error)))
        finally:
            writer.close()
            self._clients.remove(writer)
            self._last_used = time.monotonic()

    async def _answer(
        self, opening: Opening, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        if opening.action == "status":
            return writer.write(channel.encode(channel.RESULT, os.getpid()))
        if self._is_outdated():
            self._withdraw()
            return writer.write(channel.encode(channel.OUTDATED, None))
        # An Airflow that is warm for runs can render too, so a second one is not started beside it.
        is_covered = opening.module == RENDER_WORKER and AIRFLOW_WORKER in self._pools
        module = AIRFLOW_WORKER if is_covered else opening.module
        if module not in self._pools:
            self._pools[module] = Pool(module, self._scratch)
        pool = self._pools[module]
        if opening.action == "warm":
            pool.expect_many()
            if not (self._jobs and pool.child_ids):
                pool.top_up()
            return writer.write(channel.encode(channel.RESULT, None))
        self._jobs += not opening.live
        try:
            async with contextlib.nullcontext() if opening.live else pool.slots:
                worker = await pool.take()
                if opening.live:
                    # It may stay open for hours.
                    self._restock()
                try:
                    await supervise(worker, reader, writer, opening)
                finally:
                    await self._clear_up(worker)
        finally:
            self._jobs -= not opening.live
            self._restock()

    def _restock(self) -> None:
        """Replace the used spares once no job is running. Making them would slow a job."""
        if not self._jobs:
            for pool in self._pools.values():
                pool.top_up()

    def _is_outdated(self) -> bool:
        # This takes milliseconds, so a busy engine does it only once a second.
        if self._jobs and time.monotonic() - self._stamp_read_at < 1:
            return False
        self._stamp_read_at = time.monotonic()
        return _installation_stamp() != self._stamp

    async def _clear_up(self, worker: Worker) -> None:
        # The daemon adopts the worker's children only after its last thread has ended. It is a zombie sooner.
        process = worker.process
        with contextlib.suppress(psutil.Error):
            while process.is_running() and (
                process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
            ):
                await asyncio.sleep(0.01)
        processes.end_children(spare=[pid for pool in self._pools.values() for pid in pool.child_ids])
        await asyncio.to_thread(_remove, worker.folder)


def main() -> None:
    os.umask(0o077)
    socket_path().unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(str(socket_path()))
    listener.listen(1024)
    os.umask(0o022)
    # The client waits for this first process, and so knows that the socket is ready.
    if os.fork():
        os._exit(0)
    processes.adopt_orphans()
    asyncio.run(Daemon(listener).serve())


if __name__ == "__main__":
    main()
