"""What a learner does in a workspace: answer, take hints, look at a solution, start again."""

import contextlib
import shlex
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path

from msgspec import Struct, field

from daglings.course import (
    CARRIED_COURSE,
    MANIFEST,
    SOLUTION_COPY,
    Course,
    Exercise,
    answer_paths,
    nearest_root,
    read_answer,
)
from daglings.course.copies import CopyRecord, copy_record, numbered
from daglings.course.main_path import MainPath
from daglings.course.state import StateFile, Versioned
from daglings.errors import DaglingsError
from daglings.files import digest, write_atomically
from daglings.results import Status


class ExerciseProgress(Struct):
    hints_taken: int = 0
    status: Status | None = None
    checked: str | None = None
    """The fingerprint of the answer that the status is about."""


class Progress(Versioned):
    exercises: dict[str, ExerciseProgress] = field(default_factory=dict)


class Standing(Struct, frozen=True):
    status: Status
    stale: bool = False
    """The answer has changed since it was last checked, so it does not count as passed."""

    @property
    def state(self) -> str:
        """The status to show. A stale answer is shown as stale, and not as failed."""
        return "stale" if self.stale else self.status


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root
        remedy = "Your answers are safe. Delete that file, then run `daglings check --all`."
        self._progress = StateFile(root / ".daglings" / "progress.json", Progress, remedy)

    @classmethod
    def find(cls, start: Path | None = None) -> "Workspace":
        if root := nearest_root((start or Path.cwd()).absolute()):
            return cls(root)
        raise DaglingsError(
            "This folder is not in a workspace. Change to yours (`cd workspace`), or make one with `daglings lab`."
        )

    @cached_property
    def course(self) -> Course:
        """The course that has this workspace's graders, hints and solutions."""
        if self.is_course:
            return Course(self.root)
        record = self.copied()
        root = self.root / (record.course or CARRIED_COURSE)
        if (root / MANIFEST).is_file():
            return Course(root)
        remedy = f"Say where it is: `daglings init {shlex.quote(str(self.root))} --course FOLDER`."
        if record.course:
            raise DaglingsError(f"This workspace's course is no longer at {root}. {remedy}")
        bundled = Course.bundled()
        if not record.files and not Course(self.root).exercises.keys() <= bundled.exercises.keys():
            raise DaglingsError(f"This workspace does not say where its course is. {remedy}")
        return bundled

    @property
    def is_course(self) -> bool:
        """Whether this is a course's own folder, such as a clone, and not a copy."""
        return (self.root / "tests" / "graders").is_dir()

    def copied(self) -> CopyRecord:
        return CopyRecord() if self.is_course else copy_record(self.root).read()

    def folder(self, exercise: Exercise) -> Path:
        return self.root / exercise.path

    def answer(self, exercise: Exercise) -> dict[str, str]:
        return read_answer(self.folder(exercise))

    def exercise_at(self, path: Path) -> Exercise | None:
        """The exercise whose folder holds this path."""
        return (
            self.course.exercise_at(path.relative_to(self.root)) if path.is_relative_to(self.root) else None
        )

    def is_untouched(self, exercise: Exercise, answer: dict[str, str], copied: CopyRecord) -> bool:
        """Whether the answer is known to be a starter. In doubt it is work, so that `submit` packs it."""
        history = exercise.starter_history()
        if history.current or exercise.course_root == self.root:
            # In a course's own folder, `is_starter` could compare the answer with itself.
            return history.has_starter(answer)
        return exercise.is_starter(answer) or copied.is_unchanged(self.root, exercise.path)

    def standings(self, exercises: Iterable[Exercise] | None = None) -> dict[str, Standing]:
        progress, copied = self._progress.read(), self.copied()
        chosen = self.course.exercises.values() if exercises is None else exercises
        return {one.id: self._standing(one, progress, copied) for one in chosen}

    def standing(self, exercise: Exercise) -> Standing:
        return self.standings([exercise])[exercise.id]

    def standings_from_files(self) -> dict[str, Standing]:
        """For when `.daglings` or the course cannot be read. An exercise with no known starter counts as started."""
        try:
            course = self.course
        except DaglingsError:
            carried = self.root / CARRIED_COURSE
            course = Course(carried) if (carried / MANIFEST).is_file() else Course.bundled()
        listed = Course(self.root).exercises
        return {
            name: self._standing(course.exercises.get(name, one), Progress(), CopyRecord())
            for name, one in listed.items()
        }

    def _standing(self, exercise: Exercise, progress: Progress, copied: CopyRecord) -> Standing:
        try:
            answer = self.answer(exercise)
        except DaglingsError:
            return Standing("failed", stale=True)
        if exercise.main_file not in answer:
            return Standing("missing")
        entry = progress.exercises.get(exercise.id, ExerciseProgress())
        # A stored "not_started" is not trusted, since a stored record may have it for an answer in a clone.
        if entry.status in ("passed", "failed") and entry.checked == digest(answer):
            return Standing(entry.status)
        return (
            Standing("not_started")
            if self.is_untouched(exercise, answer, copied)
            else Standing("failed", stale=True)
        )

    def main_path(self, standings: Mapping[str, Standing]) -> MainPath:
        return MainPath(self.course, (name for name, one in standings.items() if one.status == "passed"))

    def next_exercise(self) -> Exercise | None:
        return self.main_path(self.standings()).next_exercise()

    def is_new(self, exercise: Exercise) -> bool:
        """Whether the course got it after this workspace was made or last updated."""
        copied = self.copied().files
        return bool(copied) and (exercise.path / exercise.main_file).as_posix() not in copied

    def record(self, exercise: Exercise, answer: dict[str, str], status: Status) -> None:
        """Remember a verdict, unless the answer has changed meanwhile: a newer check may have ended first."""
        with self._progress.editing() as progress, contextlib.suppress(DaglingsError):
            if answer == self.answer(exercise):
                entry = progress.exercises.setdefault(exercise.id, ExerciseProgress())
                entry.status, entry.checked = status, digest(answer)

    def hints_taken(self, exercise: Exercise) -> list[str]:
        entry = self._progress.read().exercises.get(exercise.id, ExerciseProgress())
        return exercise.guide().hints[: entry.hints_taken]

    def take_hint(self, exercise: Exercise) -> list[str]:
        """The hints so far, with one more if there is one."""
        hints = exercise.guide().hints
        with self._progress.editing() as progress:
            entry = progress.exercises.setdefault(exercise.id, ExerciseProgress())
            entry.hints_taken = min(entry.hints_taken + 1, len(hints))
        return hints[: entry.hints_taken]

    def copy_solution(self, exercise: Exercise) -> Path:
        """Put the solution in a folder beside the learner's answer."""
        if not (solution := exercise.solution()):
            raise DaglingsError(f"This course was handed out without a solution to {exercise.id}.")
        copies = numbered(self.folder(exercise) / SOLUTION_COPY)
        folder = next(copy for copy in copies if not copy.exists() or _holds(copy, solution))
        _write_all(folder, solution)
        return folder

    def reset(self, exercise: Exercise) -> Path | None:
        """Go back to the starter. Returns where the old answer was put, if it differed."""
        if self.is_course and not exercise.starter_history().current:
            raise DaglingsError(
                f"{self.root} is a course, and it has no recorded starter for {exercise.id} to go back to. "
                "Work in a copy: `daglings init workspace`. The course's author records starters with "
                "`daglings starters`."
            )
        folder, starter = self.folder(exercise), exercise.starter()
        paths, backup = answer_paths(folder), None
        with self._progress.editing() as progress:
            if paths and not _holds(folder, starter):
                backups = numbered(self.root / "backups" / exercise.id)
                backup = next(path for path in backups if not path.exists())
                # Moved and not read, since a file that is far too large is one reason to start again.
                for path in paths:
                    target = backup / path.relative_to(folder)
                    target.parent.mkdir(parents=True, exist_ok=True)
                    path.rename(target)
            _write_all(folder, starter)
            progress.exercises.pop(exercise.id, None)
        return backup


def _holds(folder: Path, files: dict[str, str]) -> bool:
    try:
        return read_answer(folder) == files
    except DaglingsError:
        return False


def _write_all(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        write_atomically(folder / name, text.encode())
