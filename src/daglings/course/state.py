"""The JSON files that Daglings keeps for a workspace or a course. Each has a version."""

import contextlib
import fcntl
from collections.abc import Iterator
from pathlib import Path
from typing import Generic, TypeVar

import msgspec
from msgspec import Struct

from daglings.errors import DaglingsError
from daglings.files import write_atomically

FORMAT_VERSION = 1


class Versioned(Struct):
    version: int = FORMAT_VERSION


_State = TypeVar("_State", bound=Versioned)


class StateFile(Generic[_State]):
    def __init__(self, path: Path, shape: type[_State], remedy: str) -> None:
        """`remedy` tells the user what to do if the file is damaged."""
        self.path = path
        self._shape = shape
        self._remedy = remedy

    def read(self) -> _State:
        try:
            content = self.path.read_bytes()
            if msgspec.json.decode(content, type=Versioned).version > FORMAT_VERSION:
                raise DaglingsError(f"{self.path} is from a newer Daglings. Upgrade to open it.")
            return msgspec.json.decode(content, type=self._shape)
        except FileNotFoundError:
            return self._shape()
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise DaglingsError(f"{self.path} is damaged ({error}). {self._remedy}") from error

    def write(self, state: _State) -> None:
        write_atomically(self.path, msgspec.json.format(msgspec.json.encode(state)) + b"\n")

    @contextlib.contextmanager
    def editing(self) -> Iterator[_State]:
        """Read, change and write back, one writer at a time."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        # Not filelock: every check comes here, and that import would be a tenth of its start-up.
        with self.path.with_suffix(".lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            state = self.read()
            yield state
            self.write(state)
