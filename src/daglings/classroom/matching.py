"""Sorts one student's files: the possible answers to each exercise, and the files that match none."""

import contextlib
import io
import re
from collections import defaultdict
from functools import partial
from pathlib import Path, PurePath
from typing import Literal, NamedTuple

import msgspec

from daglings.classroom.course_index import CourseIndex, ascii_text, slug
from daglings.classroom.uploads import Upload, unzipped
from daglings.course import SOLUTION_COPY, Exercise
from daglings.course.archives import LABEL
from daglings.course.state import FORMAT_VERSION, Versioned
from daglings.errors import DaglingsError

# The folders beside exercises/ in a workspace or a clone. A student may put an answer in the second kind.
_NEVER_ANSWERS = {"airflow_data", "benchmarks", "docs", "src", "tests"}
_BESIDE_EXERCISES = {"backups", "dags", "notebooks", "solutions", "updates"}
_CODE_SUFFIXES = {".py", ".ipynb", ".sh", ".sql", ".url", ".webloc"}
_PROSE_SUFFIXES = {".txt", ".md", ".csv", ".json", ".yaml", ".yml", ".toml", ".log", ".html"}
_AIRFLOW_CODE = re.compile(r"DAG\(|@dag\b|(from|import) airflow")
# What a student typed or linked to in the LMS itself.
_LMS_ENTRIES = {"text.html", "link.html", "onlinetext.html"}

Content = Literal["unread", "code", "unknown", "no work"]


class Unmatched(NamedTuple):
    """A file that is not part of any answer, but could be or hold one."""

    upload: Upload
    subjects: set[str]
    """The exercises that it points to. If there are none, it could be for any."""
    content: Content
    is_aside: bool = False
    """It is in a workspace, in a place that `check` does not read."""


class SortedUploads:
    def __init__(self, uploads: list[Upload], index: CourseIndex) -> None:
        self.index = index
        try:
            found = unzipped(uploads)
            _check_version(found)
        except DaglingsError as error:
            found = [Upload(("The submission",), problem=f"was not read: {error}")]
        lessons = index.course.folders
        self._workspaces = {
            upload.parts[:at]
            for upload in found
            for at, part in enumerate(upload.parts[:-1])
            if part == "exercises" and upload.parts[at + 1] in lessons
        }
        self.files: list[Upload] = []
        """Those that are readable, and in a place where an answer may be."""
        self._others: list[Unmatched] = []
        for upload in found:
            self._place(upload)
        self.mains = self._find_mains()
        """The files that could be each exercise's main one."""
        self._all_mains = {upload for mains in self.mains.values() for upload in mains}
        self._helpers: dict[str, list[Upload]] = defaultdict(list)
        for upload in self.files:
            if len(owners := index.helps(upload)) == 1:
                self._helpers[min(owners)].append(upload)

    def anchors(self, exercise: Exercise) -> list[Upload]:
        """The files that an answer could be built around. In some exercises only a script has to change."""
        return self.mains.get(exercise.id) or self._helpers[exercise.id]

    def is_main(self, upload: Upload) -> bool:
        return upload in self._all_mains

    def take_as_main(self, upload: Upload, exercise: Exercise) -> None:
        self.mains[exercise.id] = [upload]
        self._all_mains.add(upload)

    def workspace_of(self, upload: Upload) -> tuple[str, ...] | None:
        """The outermost workspace that holds it."""
        return min((root for root in self._workspaces if upload.parts[: len(root)] == root), default=None)

    def unmatched(self, used: set[Upload]) -> list[Unmatched]:
        strays = (upload for upload in self.files if upload not in used and not self.is_main(upload))
        return [Unmatched(one, self.index.subjects(one), _content(one)) for one in strays] + self._others

    def _place(self, upload: Upload) -> None:
        paths = [upload.parts[len(root) :] for root in self._workspaces if upload.parts[: len(root)] == root]
        home = self.index.home(upload)
        is_ours = upload.name in ("README.md", "course.toml", "guide.toml") and (home or paths)
        is_empty_entry = upload.name in _LMS_ENTRIES and not re.sub(r"<[^>]*>|\s", "", ascii_text(upload))
        if (
            upload.name == LABEL
            or is_ours
            or is_empty_entry
            or any(_NEVER_ANSWERS & {*path[:1]} for path in paths)
        ):
            return
        is_copy = home and any(part.startswith(SOLUTION_COPY) for part in upload.parts[len(home) : -1])
        aside = next((path for path in paths if self._is_aside(path)), None)
        if upload.problem:
            self._others.append(Unmatched(upload, self.index.subjects(upload), "unread", aside is not None))
        elif aside is None and not is_copy:
            self.files.append(upload)
        elif misplaced := self._misplaced(upload, aside or upload.parts):
            self._others.append(misplaced)

    @staticmethod
    def _is_aside(path: tuple[str, ...]) -> bool:
        """Whether `check` would not look there, given a path in a workspace."""
        is_zipped = any(part.lower().endswith(".zip") for part in path)
        is_loose = len(path) == 1 and not path[0].lower().endswith(".py")
        return is_zipped or is_loose or bool(_BESIDE_EXERCISES & {*path[:1]})

    def _misplaced(self, upload: Upload, path: tuple[str, ...]) -> Unmatched | None:
        """What a file beside a workspace's exercises could mean. Most came with the course."""
        index, ours = self.index, _on_disk(self.index.course.root.joinpath(*path))
        if ours and not index.home(upload):
            subjects = index.declared_in(upload) - index.declared_in(ours)
        else:
            subjects = index.subjects(upload)
        if not subjects:
            is_new_dag = path[0] == "dags" and not ours and index.could_be_main(upload)
            return Unmatched(upload, subjects, "code", True) if is_new_dag else None
        exercises = (index.course.exercises[name] for name in subjects)
        is_copy = path[0] == "backups" or any(_is_from(exercise, upload) for exercise in exercises)
        return Unmatched(upload, subjects, "no work" if is_copy else _content(upload), True)

    def _find_mains(self) -> dict[str, list[Upload]]:
        """A file is known by its name, or else by its DAG's id, or else by its folder."""
        named: dict[str | None, list[Upload]] = defaultdict(list)
        for upload in filter(self.index.could_be_main, self.files):
            named[self.index.named_in(upload)].append(upload)
        mains = {name: list(uploads) for name, uploads in named.items() if name}
        for upload in named[None]:
            declared, home = self.index.declared_in(upload), self.index.home(upload)
            if len(declared) == 1:
                mains.setdefault(declared.pop(), []).append(upload)
            elif home and slug(home[-1]) not in named:
                mains.setdefault(slug(home[-1]), []).append(upload)
        return mains


def _content(upload: Upload) -> Content:
    suffix = PurePath(upload.name).suffix.lower()
    if upload.name.startswith(("test_", "conftest.")):
        return "no work"
    if suffix in _CODE_SUFFIXES or upload.name in _LMS_ENTRIES or _AIRFLOW_CODE.search(ascii_text(upload)):
        return "code"
    return "no work" if suffix in _PROSE_SUFFIXES else "unknown"


def _on_disk(path: Path) -> Upload | None:
    with contextlib.suppress(OSError):
        return Upload(path.parts, partial(io.FileIO, path)) if path.is_file() else None
    return None


def _is_from(exercise: Exercise, upload: Upload) -> bool:
    """Whether it is an unchanged copy of a file of the solution or of a starter."""
    with contextlib.suppress(DaglingsError):
        text, starters = upload.text(), exercise.starter_history().including(exercise.starter())
        names = ("/".join(upload.parts[start:]) for start in range(len(upload.parts)))
        return any(starters.has_file(name, text) for name in names) or text in exercise.solution().values()
    return False


def _check_version(uploads: list[Upload]) -> None:
    for label in (upload for upload in uploads if upload.name == LABEL):
        with contextlib.suppress(msgspec.DecodeError):
            if msgspec.json.decode(label.read(1000), type=Versioned).version > FORMAT_VERSION:
                raise DaglingsError("a newer Daglings made it, so upgrade to grade it")
