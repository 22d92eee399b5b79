"""A course on disk: its lessons and exercises in order, and where each one's files are."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from daglings.course.answer_files import read_answer
from daglings.course.starters import StarterHistory, read_history, write_histories
from daglings.course.toml_files import read_toml
from daglings.errors import DaglingsError, did_you_mean
from daglings.files import digest, read_text

MANIFEST = Path("exercises/course.toml")
# Version 2 added optional exercises, projects, and edits that give a whole file.
FORMAT_VERSION = 2
PROJECTS_FOLDER = "projects"
# Where a hand-out keeps the starters and graders that `check` needs.
CARRIED_COURSE = ".course"
EXERCISE_ID = r"[a-z][a-z0-9_]*"
LESSON_FOLDER = r"\d+_\w+"

_Id = Annotated[str, Meta(pattern=f"^{EXERCISE_ID}$")]


class Edit(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    old: str | None = None
    """Without it, `new` is the whole file."""
    new: str
    file: str | None = None
    """By default, the exercise's main file."""


class Variant(Struct, frozen=True, forbid_unknown_fields=True):
    """Another answer, written as edits to the solution."""

    why: str
    edits: list[Edit]
    fails: str | None = None
    """For a wrong answer, the check that must catch it."""
    cause: str = ""
    """For a wrong answer, what a learner is told whose answer behaves in the same way."""

    @property
    def label(self) -> str:
        return f"{'wrong' if self.fails else 'right'} variant ({self.why})"


class Guide(Struct, frozen=True, forbid_unknown_fields=True):
    hints: list[str] = []
    debrief: str = ""
    starter_cause: str = ""
    """What a learner is told whose answer still behaves as the starter does."""
    wrong: list[Variant] = []
    right: list[Variant] = []


class Project(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """An exercise that starts from an empty file, and whose tasks are the learner's own design."""

    id: _Id
    title: str
    after: int
    """The number of the lesson that it follows."""
    page: Annotated[str, Meta(pattern=r"^\w+$")]
    """Its notebook's name, without the ending."""
    skips_ahead: bool = False
    """A pass moves the next exercise on, past all that comes before the project."""
    exam: bool = False
    """Its findings and causes are shown only on request."""

    @property
    def exercises(self) -> list[str]:
        return [self.id]

    @property
    def notebook(self) -> Path:
        return _notebook(self.page)


def _notebook(name: str) -> Path:
    return Path("notebooks", f"{name}.ipynb")


class Exercise(Struct, frozen=True):
    id: str
    lesson: str
    """The lesson's folder name, such as 03_bash_params. All projects share one folder."""
    course_root: Path
    is_optional: bool = False
    project: Project | None = None

    @property
    def lesson_number(self) -> int:
        """For a project, the lesson that it follows."""
        return self.project.after if self.project else int(self.lesson.partition("_")[0])

    @property
    def is_exam(self) -> bool:
        return bool(self.project and self.project.exam)

    @property
    def kind(self) -> str:
        """What a learner sees it called."""
        if self.project:
            return "Exam" if self.is_exam else "Project"
        return "Optional exercise" if self.is_optional else "Exercise"

    @property
    def notebook(self) -> Path:
        return self.project.notebook if self.project else _notebook(self.lesson)

    @property
    def path(self) -> Path:
        """Its folder, relative to a course or a workspace."""
        return Path("exercises", self.lesson, self.id)

    @property
    def main_file(self) -> str:
        return f"{self.id}.py"

    @property
    def solution_folder(self) -> Path:
        return self.course_root / "solutions" / self.lesson / self.id

    @property
    def grader(self) -> Path:
        return self.course_root / "tests" / "graders" / self.lesson / f"test_{self.id}.py"

    def grader_files(self) -> list[Path]:
        """The grader and all that it may read: what graders share, and the plugins that learners are given."""
        lesson, plugins = self.grader.parent, self.course_root / "dags" / "plugins"
        others = set(lesson.glob("test_*.py")) - {self.grader}
        return sorted(
            path
            for path in {*lesson.parent.glob("*"), *lesson.rglob("*"), *plugins.rglob("*")} - others
            if path.is_file()
            and not any(
                part.startswith((".", "__pycache__")) for part in path.relative_to(self.course_root).parts
            )
        )

    def grader_digest(self) -> str:
        return digest([(path.name, path.read_bytes()) for path in self.grader_files()])

    def task(self) -> str:
        """The task, in Markdown. Its first line is the title."""
        return read_text(self.course_root / self.path / "README.md")

    def title(self) -> str:
        return self.task().partition("\n")[0].removeprefix("#").strip()

    def guide(self) -> Guide:
        path = self.solution_folder / "guide.toml"
        return read_toml(path, Guide) if path.exists() else Guide()

    def starter_history(self) -> StarterHistory:
        return read_history(self.course_root, self.id)

    def files_in_course(self) -> dict[str, str]:
        """What its folder in the course holds now. In a clone, that may be a learner's answer."""
        return read_answer(self.course_root / self.path)

    def starter(self) -> dict[str, str]:
        return dict(self.starter_history().current) or self.files_in_course()

    def is_starter(self, files: Mapping[str, str]) -> bool:
        """Whether these files are the starter, as it is now or as it was given out earlier."""
        return self.starter_history().including(self.starter()).has_starter(files)

    def require_recorded_starter(self) -> None:
        """For authors' commands, which cannot tell a changed starter from an answer."""
        if self.starter() != self.files_in_course():
            raise DaglingsError(
                f"{self.course_root / self.path} differs from its recorded starter. If you changed the starter, "
                f"run `daglings starters {self.id}`. If it is your answer, run `daglings reset {self.id}`."
            )

    def require_unsolved(self, starter: Mapping[str, str]) -> None:
        if self.main_file not in starter:
            raise DaglingsError(
                f"{self.course_root / self.path / self.main_file} is missing. "
                f"Write the starter there, or take {self.id} out of {MANIFEST}."
            )
        if starter == self.solution():
            raise DaglingsError(
                f"The starter in {self.course_root / self.path} is the solution. Put the starter back."
            )

    def solution(self) -> dict[str, str]:
        """Empty in a course that was handed out without its solutions."""
        return read_answer(self.solution_folder)

    def edited(self, files: Mapping[str, str], edits: list[Edit]) -> dict[str, str]:
        result = dict(files)
        for edit in edits:
            name = edit.file or self.main_file
            if edit.old is not None and (count := result.get(name, "").count(edit.old)) != 1:
                raise DaglingsError(
                    f"An edit must match once in {name}, but {edit.old!r} matches {count} times."
                )
            result[name] = edit.new if edit.old is None else result.get(name, "").replace(edit.old, edit.new)
        return result


class Lesson(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    folder: Annotated[str, Meta(pattern=f"^{LESSON_FOLDER}$")]
    title: str
    exercises: list[_Id]
    optional: list[_Id] = []
    """Those of its exercises that are not on the main path."""

    def __post_init__(self) -> None:
        if unknown := [name for name in self.optional if name not in self.exercises]:
            raise ValueError(f"{unknown[0]} is in `optional`, so it must be in the lesson's `exercises` too")

    @property
    def number(self) -> int:
        return int(self.folder.partition("_")[0])

    @property
    def notebook(self) -> Path:
        return _notebook(self.folder)


class _Manifest(Struct, frozen=True):
    version: int
    lesson: list[Lesson] = []
    project: list[Project] = []
    # Other keys are the author's own, and are passed over. These two would lose exercises without a word.
    lessons: object = None
    projects: object = None

    def __post_init__(self) -> None:
        if self.lessons or self.projects:
            raise ValueError("a heading is [[lesson]] or [[project]], with no s")


def manifest_text(lessons: Sequence[Lesson] = (), projects: Sequence[Project] = ()) -> str:
    """It has the lowest version that can hold these, so that an older Daglings opens it if it can."""
    # Only authors' commands write a manifest, and learners' commands need not wait for this import.
    import tomlkit

    version = FORMAT_VERSION if projects or any(lesson.optional for lesson in lessons) else 1
    tables = {"lesson": lessons, "project": projects}
    stanzas = (
        f"\n[[{name}]]\n{tomlkit.dumps(msgspec.to_builtins(one))}" for name in tables for one in tables[name]
    )
    return f"# The order of lessons and exercises.\nversion = {version}\n{''.join(stanzas)}"


class Course:
    def __init__(self, root: Path) -> None:
        self.root = root

    @classmethod
    def bundled(cls) -> "Course":
        """The course that came with Daglings. It is in the package, or at the top of a clone."""
        package = Path(__file__).parents[1]
        return cls(package / "bundled" if (package / "bundled").is_dir() else package.parents[1])

    @cached_property
    def _manifest(self) -> _Manifest:
        return read_toml(self.root / MANIFEST, _Manifest, FORMAT_VERSION)

    @property
    def lessons(self) -> list[Lesson]:
        return self._manifest.lesson

    @property
    def projects(self) -> list[Project]:
        return self._manifest.project

    @cached_property
    def sections(self) -> list[Lesson | Project]:
        """The lessons and the projects, in the order in which a learner meets them."""
        waiting = sorted(self.projects, key=lambda project: project.after)
        sections: list[Lesson | Project] = []
        for lesson in self.lessons:
            while waiting and waiting[0].after < lesson.number:
                sections.append(waiting.pop(0))
            sections.append(lesson)
        return [*sections, *waiting]

    @property
    def folders(self) -> set[str]:
        """The names of the folders in `exercises/`."""
        return {lesson.folder for lesson in self.lessons} | {one.lesson for one in self.exercises.values()}

    @cached_property
    def exercises(self) -> dict[str, Exercise]:
        found: dict[str, Exercise] = {}
        for section in self.sections:
            for name in section.exercises:
                if name in found:
                    raise DaglingsError(f"{self.root / MANIFEST} lists {name} twice. Give each its own id.")
                found[name] = (
                    Exercise(name, PROJECTS_FOLDER, self.root, project=section)
                    if isinstance(section, Project)
                    else Exercise(name, section.folder, self.root, is_optional=name in section.optional)
                )
        return found

    def exercise(self, name: str) -> Exercise:
        """An exercise by its id, or by the path of its folder or its main file."""
        if found := self.exercises.get(Path(name).name.lower().removesuffix(".py")):
            return found
        suggestion = did_you_mean(name, self.exercises)
        raise DaglingsError(
            f"There is no exercise called {name}.{suggestion} `daglings list` shows them all."
        )

    def exercise_at(self, path: Path) -> Exercise | None:
        """The exercise whose folder holds this path, which is relative to a course or a workspace."""
        return next((one for one in self.exercises.values() if path.is_relative_to(one.path)), None)

    def select(self, names: list[str]) -> list[Exercise]:
        """Exercises by id, where a lesson's number stands for all of its exercises, and for no project."""
        chosen: list[Exercise] = []
        for name in names:
            everything = (one for one in self.exercises.values() if not one.project)
            in_lesson = [one for one in everything if name.isdecimal() and int(name) == one.lesson_number]
            chosen += in_lesson or [self.exercise(name)]
        return list(dict.fromkeys(chosen))

    def select_or_all(self, names: list[str]) -> list[Exercise]:
        if not self.exercises:
            raise DaglingsError(f"{self.root / MANIFEST} lists no exercises. Add one with `daglings new`.")
        return self.select(names) or list(self.exercises.values())

    def record_starters(self, exercises: list[Exercise]) -> list[Exercise]:
        """Take what these exercises' folders hold now as their starters. Returns those that changed."""
        changed = {}
        for exercise in exercises:
            files, history = exercise.files_in_course(), exercise.starter_history()
            exercise.require_unsolved(files)
            if files != history.current:
                changed[exercise.id] = StarterHistory(history.including(files).versions, files)
        write_histories(self.root, changed)
        return [self.exercises[name] for name in changed]


def nearest_root(start: Path) -> Path | None:
    """The nearest folder upward that is a course or a workspace."""
    return next((folder for folder in (start, *start.parents) if (folder / MANIFEST).is_file()), None)
