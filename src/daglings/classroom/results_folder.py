"""The results folder: its seed, the work and the results kept for a regrade, and its published files."""

import contextlib
import itertools
import secrets
from collections.abc import Iterator, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from filelock import FileLock, Timeout
from msgspec import Struct

from daglings.classroom.answers import StudentAnswer
from daglings.classroom.executors import installation_fingerprint
from daglings.classroom.lms_names import Lms
from daglings.classroom.marks import MARKS_FILE
from daglings.classroom.result_cache import ResultCache
from daglings.classroom.roster import HandIn, Roster
from daglings.classroom.sheets import SPREADSHEET_SUFFIXES
from daglings.errors import DaglingsError
from daglings.files import write_atomically
from daglings.results import Result

FORMAT_VERSION = 2
RECORD = "grading.json"
SHEETS = ("grades.csv", "canvas.csv", "moodle.csv")
_HAND_INS = "hand_ins.json"
_LAST_MARKS = "last_marks.csv"
_OUTPUTS = (*SHEETS, "results.json", "index.html", "moodle_feedback.zip")

_Shape = TypeVar("_Shape")


class GradingRecord(Struct):
    version: int
    seed: str = ""
    protections: list[str] = []
    exercises: list[str] = []
    are_exercises_named: bool = False
    """Otherwise they are those that somebody had started."""
    release: str = ""
    installation: str = ""
    roster: Roster | None = None
    exported: dict[str, list[float]] = {}
    """Every grade that was written for each LMS id. A gradebook that holds one of them got it from here."""
    title: str = "Daglings"
    """Of a new assignment in Canvas. The default is the title that earlier releases gave to all."""


class PublishedRow(Struct):
    """What a later grading needs of a row of results.json."""

    student: str
    lms_id: str | None
    late: bool
    score: float | None
    reason: str
    notes: list[str]
    results: list[dict[str, Any]]
    by_hand: object = None


class ResultsFolder:
    def __init__(self, path: Path, seed: str | None) -> None:
        self.path = path
        self._kept = path / ".kept"
        self._installation = installation_fingerprint()
        if not (path / RECORD).exists() and (strangers := self._published()):
            raise DaglingsError(f"{strangers[0]} already exists, and has no {RECORD}. Name a new --out.")
        if self._read(RECORD, dict[str, Any], {}).get("version", 0) not in range(FORMAT_VERSION + 1):
            raise DaglingsError(f"{path} is from a newer Daglings. Upgrade, or name a new --out.")
        new = GradingRecord(FORMAT_VERSION, seed or secrets.token_hex(16), title="")
        self.record = self._read(RECORD, GradingRecord, new)
        if seed and seed != self.record.seed:
            raise DaglingsError(
                f"{path} was graded with another seed. Leave out --seed, or name a new --out."
            )
        self.last_rows = self._read("results.json", list[PublishedRow], [])
        places = (path / "earlier" / str(number) for number in itertools.count(1))
        self.next_archive = next(place for place in places if not place.exists())
        """Where `publish` will put the files that it replaces."""

    def results(self, protections: list[str]) -> ResultCache:
        if not (self.path / RECORD).exists():
            # An interrupted grading can then resume with the same seed.
            self._write(RECORD, GradingRecord(FORMAT_VERSION, self.record.seed, title=""))
        return ResultCache(self._kept, self._installation, protections)

    def hand_ins(self) -> list[HandIn]:
        """The work in every download so far."""
        if (self.path / _HAND_INS).exists():
            return self._read(_HAND_INS, list[HandIn], [])
        files: dict[str, Lms] = {"canvas.csv": "canvas", "moodle_feedback.zip": "moodle"}
        lms: Lms = next((lms for name, lms in files.items() if (self.path / name).exists()), "blackboard")
        return [_from_version_1(row, lms) for row in self.last_rows]

    def software_change(self) -> list[str]:
        """A note, if the last grading was made with other software."""
        before, now = self.record.release, metadata.version("daglings")
        if not self.last_rows or self.record.installation == self._installation:
            return []
        if before == now:
            return [
                "Daglings or a library has changed since the last grading, so the answers were graded again."
            ]
        if before:
            return [f"The last grading was made with release {before} of Daglings. This one is with {now}."]
        return [
            f"The last grading was made with an earlier release of Daglings. This one is with {now}.",
            f"If you had edited a sheet, it is now in {self.next_archive}. Such edits belong in {MARKS_FILE}.",
        ]

    def as_written(self, name: str) -> Path | None:
        """A copy of a sheet as we wrote it, if the sheet has been changed since."""
        copy, sheet = self._kept / name, self.path / name
        return copy if copy.exists() and sheet.exists() and copy.read_bytes() != sheet.read_bytes() else None

    def publish(self, outputs: Mapping[str, bytes], hand_ins: list[HandIn]) -> None:
        """Write the outputs and the record. Each file that this changes or drops is first copied into earlier/."""
        self._write(_HAND_INS, hand_ins)
        self.record.version, self.record.release = FORMAT_VERSION, metadata.version("daglings")
        self.record.installation = self._installation
        self._write(RECORD, self.record)
        present = {path.relative_to(self.path).as_posix(): path.read_bytes() for path in self._published()}
        for name, content in present.items():
            if content != outputs.get(name):
                write_atomically(self.next_archive / name, content)
        for name in present.keys() - outputs.keys():
            (self.path / name).unlink()
        for name, content in outputs.items():
            if content != present.get(name):
                # After an interruption here, an old copy would make the new sheet look edited.
                (self._kept / name).unlink(missing_ok=True)
                write_atomically(self.path / name, content)
            if name in SHEETS:
                _update(self._kept / name, content)

    def marks_file(self) -> Path | None:
        """The marks file, if the instructor has saved it. Raises DaglingsError if marks could be passed over."""
        sheet, last = self.path / MARKS_FILE, self._kept / _LAST_MARKS
        content = _content(sheet)
        is_saved = bool(content.strip()) and content != _content(self._kept / MARKS_FILE)
        for other in self.path.glob("[Mm][Aa][Rr][Kk][Ss]*"):
            is_sheet = other.suffix.lower() in (".csv", ".tsv", ".txt", *SPREADSHEET_SUFFIXES)
            is_later = not is_saved or other.stat().st_mtime > sheet.stat().st_mtime
            if is_sheet and is_later and (other.is_dir() or other.read_bytes() != content):
                raise DaglingsError(
                    f"Only {MARKS_FILE} is read, and {other} is newer. "
                    f'Save that as {MARKS_FILE}, in the format "CSV UTF-8", or move it out of the folder.'
                )
        if last.exists() and not content.strip():
            raise DaglingsError(
                f"{sheet} is missing or empty, and the last grading had marks from it. Copy {last} over it. "
                "If you want none of those marks, keep only its row of headings."
            )
        return sheet if is_saved else None

    def keep_marks_file(self, has_marks: bool, empty: bytes) -> None:
        """Copy the marks file that was read. If the instructor has never saved it, write the `empty` one."""
        sheet, offered, last = self.path / MARKS_FILE, self._kept / MARKS_FILE, self._kept / _LAST_MARKS
        content = _content(sheet)
        if last.exists() and last.read_bytes() != content:
            write_atomically(self.next_archive / MARKS_FILE, last.read_bytes())
            last.unlink()
        if has_marks:
            _update(last, content)
        elif content in (b"", _content(offered)):
            _update(sheet, empty)
            _update(offered, empty)

    def _published(self) -> list[Path]:
        paths = [*(self.path / name for name in _OUTPUTS), *self.path.glob("feedback/*.html")]
        return [path for path in paths if path.exists()]

    def _read(self, name: str, shape: type[_Shape], if_missing: _Shape) -> _Shape:
        try:
            return msgspec.json.decode((self.path / name).read_bytes(), type=shape)
        except FileNotFoundError:
            return if_missing
        except msgspec.DecodeError as error:
            raise DaglingsError(
                f"{self.path / name} is damaged ({error}). Name a new --out, and copy {MARKS_FILE} into it."
            ) from error

    def _write(self, name: str, value: object) -> None:
        _update(self.path / name, msgspec.json.format(msgspec.json.encode(value)) + b"\n")


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


def _update(path: Path, content: bytes) -> None:
    if _content(path) != content:
        write_atomically(path, content)


@contextlib.contextmanager
def open_results(path: Path, seed: str | None) -> Iterator[ResultsFolder]:
    # Marks and the seed are nobody else's business on a shared machine.
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = FileLock(path / ".lock", timeout=0)
    try:
        lock.acquire()
    except Timeout as error:
        raise DaglingsError(f"Another `daglings grade` is writing to {path}. Wait for it to end.") from error
    try:
        yield ResultsFolder(path, seed)
    finally:
        lock.release()


def read_results(folder: str | Path) -> list[dict[str, Any]]:
    """The rows of a results folder's results.json."""
    path = Path(folder).expanduser() / "results.json"
    if not path.is_file():
        raise DaglingsError(
            f"{path.parent.absolute()} is not a results folder. Give the folder that `daglings grade --out` wrote."
        )
    return msgspec.json.decode(path.read_bytes(), type=list[dict[str, Any]])


def _from_version_1(row: PublishedRow, lms: Lms) -> HandIn:
    """Version 1 kept the marks and not the answers, so its marks stand in for them."""
    results = (msgspec.convert(one | {"score": 0}, Result) for one in row.results)
    answers = {
        result.id: StudentAnswer(doubt=result.message)
        if result.status == "error"
        else StudentAnswer(result=msgspec.structs.replace(result, score=int(stored["score"])))
        for result, stored in zip(results, row.results, strict=True)
    }
    return HandIn(
        source="",
        name=row.student,
        lms=lms if row.lms_id else None,
        lms_id=row.lms_id,
        late=row.late,
        has_files=row.reason != "handed in nothing",
        answers=answers,
        notes=row.notes,
    )
