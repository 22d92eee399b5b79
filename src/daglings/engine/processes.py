"""What the system knows of processes: their families, their sockets, and how to end them."""

import contextlib
import ctypes
import os
import signal
import sys
from collections.abc import Iterable
from pathlib import Path

import psutil

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
# A socket's state in /proc/net/tcp.
_LISTENING = "0A"


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value), 0, 0, 0)


def adopt_orphans() -> None:
    """On Linux, a descendant whose parent ends becomes this process's child, where it can be found."""
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)


def signal_when_parent_ends(number: signal.Signals) -> None:
    _prctl(_PR_SET_PDEATHSIG, number)


def family(process: psutil.Process) -> list[psutil.Process]:
    """A process and all its descendants."""
    try:
        return [process, *process.children(recursive=True)]
    except psutil.Error:
        return []


def kill(processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.kill()


def end_children(spare: Iterable[int] = ()) -> None:
    """Kill and collect this process's children and their descendants, but for those with a spared id."""
    spared = set(spare)
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT) if sys.platform == "linux" else None
    except ChildProcessError:
        # No children, which is usual: skip the slow look through every process.
        return
    while strays := [child for child in psutil.Process().children() if child.pid not in spared]:
        for stray in strays:
            kill(family(stray))
            with contextlib.suppress(ChildProcessError):
                os.waitpid(stray.pid, 0)


def socket_owners(port: int, *, listening: bool = False, peer_port: int | None = None) -> set[int]:
    """The ids of the users who have a TCP socket on this port. Only Linux tells, and psutil leaves it out."""
    tables = Path("/proc/net").glob("tcp*")
    rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    return {
        int(user)
        for _, local, peer, state, _, _, _, user, *_ in rows
        if local.endswith(f":{port:04X}")
        and (state == _LISTENING) == listening
        and (peer_port is None or peer.endswith(f":{peer_port:04X}"))
    }
