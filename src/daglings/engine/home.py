"""Where the engine keeps its socket and scratch files: a folder that only its user can enter."""

import contextlib
import fcntl
import os
import signal
import stat
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

from daglings.errors import EngineError

PACKAGE = Path(__file__).parents[1]


def engine_home() -> Path:
    # One engine per installation. Not $TMPDIR: a socket's path may only be about 100 bytes long.
    installation = zlib.crc32(os.fsencode(f"{sys.prefix}:{PACKAGE}"))
    home = Path(os.environ.get("DAGLINGS_ENGINE_HOME") or f"/tmp/daglings-{os.getuid()}-{installation:08x}")
    home.mkdir(mode=0o700, exist_ok=True)
    found = home.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise EngineError(
            f"{home} must be a folder that only you can open. "
            "Remove it, or set DAGLINGS_ENGINE_HOME to a short path that does not exist yet."
        )
    return home.resolve()


def socket_path() -> Path:
    return engine_home() / "socket"


def log_path() -> Path:
    return engine_home() / "engine.log"


@contextlib.contextmanager
def stoppable() -> Iterator[None]:
    """While this lasts, `stop_servers` sends this process SIGTERM."""
    marker = engine_home() / f"server-{os.getpid()}"
    # The lock goes with the process, so a marker that a crash left is never taken for a live one.
    with marker.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def stop_servers() -> int:
    """End every stoppable process, and wait for it. Returns how many there were."""
    stopped = 0
    for marker in engine_home().glob("server-*"):
        with marker.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                os.kill(int(marker.name.partition("-")[2]), signal.SIGTERM)
                fcntl.flock(file, fcntl.LOCK_EX)
                stopped += 1
        marker.unlink(missing_ok=True)
    return stopped
