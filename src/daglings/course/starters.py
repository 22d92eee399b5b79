"""The record of a course's starters, in `exercises/.starters.json`.

A learner who works in a clone edits the course's own files, so those cannot show what the starter was.
The record holds the current starter's text, and a fingerprint of every starter that has been given out.
"""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from msgspec import Struct, field

from daglings.course.state import StateFile, Versioned

STARTERS_FILE = Path("exercises/.starters.json")


def _fingerprint(text: str) -> str:
    # Slow to import, and `run` and `render` do not need it.
    import hashlib

    return hashlib.sha256(text.encode()).hexdigest()[:16]


class StarterHistory(Struct, frozen=True, omit_defaults=True):
    """One exercise's starters."""

    versions: list[dict[str, str]] = []
    """For each starter that was given out, the fingerprints of its files."""
    current: dict[str, str] = {}
    """The current starter's files. If there are none, the files in the exercise's folder are the starter."""

    def including(self, starter: Mapping[str, str]) -> "StarterHistory":
        version = {name: _fingerprint(text) for name, text in starter.items()}
        return self if version in self.versions else StarterHistory([*self.versions, version], self.current)

    def has_file(self, name: str, text: str) -> bool:
        return _fingerprint(text) in [version.get(name) for version in self.versions]

    def has_starter(self, files: Mapping[str, str]) -> bool:
        """Whether no file is missing, edited or new. After an update, they may be from several versions."""
        is_complete = any(version.keys() <= files.keys() for version in self.versions)
        return is_complete and all(self.has_file(name, text) for name, text in files.items())


class StarterRecord(Versioned):
    exercises: dict[str, StarterHistory] = field(default_factory=dict)


def starters_file(course_root: Path) -> StateFile[StarterRecord]:
    remedy = "Restore it from git or from another copy of the course."
    return StateFile(course_root / STARTERS_FILE, StarterRecord, remedy)


def read_history(course_root: Path, exercise_id: str) -> StarterHistory:
    try:
        stamp = (course_root / STARTERS_FILE).stat()
    except FileNotFoundError:
        return StarterHistory()
    record = _cached_record(course_root.absolute(), stamp.st_ino, stamp.st_mtime_ns)
    return record.exercises.get(exercise_id, StarterHistory())


@lru_cache(maxsize=4)
def _cached_record(course_root: Path, *version: int) -> StarterRecord:
    return starters_file(course_root).read()


def write_histories(course_root: Path, histories: Mapping[str, StarterHistory]) -> None:
    """Store these exercises' histories. If they are there already, the course may be read-only."""
    file = starters_file(course_root)
    stored = file.read().exercises
    if (merged := stored | dict(histories)) != stored:
        file.write(StarterRecord(exercises=merged))
