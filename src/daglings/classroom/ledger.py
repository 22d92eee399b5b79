"""The results' folder: its seed, the results kept for a regrade, and the earlier versions of its files."""

import contextlib
import hashlib
import itertools
import secrets
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout
from msgspec import Struct

from daglings.classroom.examiners import software_fingerprint
from daglings.classroom.marks import FORMAT_VERSION
from daglings.course import Exercise
from daglings.errors import DaglingsError
from daglings.files import write_atomically
from daglings.results import Result

RECORD = "grading.json"
_OUTPUTS = ("results.json", "grades.csv", "index.html", "canvas.csv", "moodle.csv", "moodle_feedback.zip")


class _Record(Struct):
    version: int
    seed: str = ""
    protections: list[str] = []
    exercises: list[str] = []


class Ledger:
    def __init__(self, folder: Path, seed: str | None) -> None:
        self._folder = folder
        self._graders: dict[Exercise, str] = {}
        if not (folder / RECORD).exists():
            if strangers := self._published():
                raise DaglingsError(f"{strangers[0]} is in the way, and has no {RECORD}. Name a new --out.")
            self._write_record(_Record(FORMAT_VERSION, seed or secrets.token_hex(16)))
        try:
            record = msgspec.json.decode((folder / RECORD).read_bytes(), type=_Record)
        except msgspec.DecodeError as error:
            raise DaglingsError(f"{folder / RECORD} is damaged ({error}). Name a new --out.") from error
        if record.version > FORMAT_VERSION:
            raise DaglingsError(f"{folder} is from a newer Daglings. Upgrade, or name a new --out.")
        if seed and seed != record.seed:
            raise DaglingsError(f"{folder} was graded with another seed. Drop --seed, or name a new --out.")
        self.seed = record.seed

    def key(self, exercise: Exercise, files: dict[str, str], protections: list[str]) -> str:
        """Stands for everything that a result depends on."""
        if exercise not in self._graders:
            self._graders[exercise] = _digest([path.read_bytes() for path in exercise.grader_files()])
        grader = self._graders[exercise]
        return _digest(
            [FORMAT_VERSION, software_fingerprint(), protections, self.seed, exercise.id, grader, files]
        )

    def recall(self, key: str) -> Result | None:
        try:
            return msgspec.json.decode((self._folder / ".kept" / key).read_bytes(), type=Result)
        except (FileNotFoundError, msgspec.DecodeError):
            return None

    def keep(self, key: str, result: Result) -> None:
        # A fault of ours is tried again next time.
        if result.status != "error":
            write_atomically(self._folder / ".kept" / key, msgspec.json.encode(result))

    def publish(
        self, outputs: Mapping[str, bytes], exercises: list[Exercise], protections: list[str]
    ) -> None:
        """Write the outputs. Each file that this changes or drops is first copied into earlier/."""
        present = {path.relative_to(self._folder).as_posix(): path.read_bytes() for path in self._published()}
        places = (self._folder / "earlier" / str(number) for number in itertools.count(1))
        earlier = next(place for place in places if not place.exists())
        for name, content in present.items():
            if content != outputs.get(name):
                write_atomically(earlier / name, content)
        for name in present.keys() - outputs.keys():
            (self._folder / name).unlink()
        for name, content in outputs.items():
            if content != present.get(name):
                write_atomically(self._folder / name, content)
        self._write_record(_Record(FORMAT_VERSION, self.seed, protections, [one.id for one in exercises]))

    def _published(self) -> list[Path]:
        paths = [*(self._folder / name for name in _OUTPUTS), *self._folder.glob("feedback/*.html")]
        return [path for path in paths if path.exists()]

    def _write_record(self, record: _Record) -> None:
        write_atomically(self._folder / RECORD, msgspec.json.format(msgspec.json.encode(record)) + b"\n")


@contextlib.contextmanager
def open_ledger(folder: Path, seed: str | None) -> Iterator[Ledger]:
    # Marks and the seed are nobody else's business on a shared machine.
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock", timeout=0)
    try:
        lock.acquire()
    except Timeout as error:
        raise DaglingsError(
            f"Another `daglings grade` is writing to {folder}. Wait for it to end."
        ) from error
    try:
        yield Ledger(folder, seed)
    finally:
        lock.release()


def _digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()
