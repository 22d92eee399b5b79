"""Starts a new exercise, as a small one that already works."""

import re
import string
from pathlib import Path
from typing import Any

import tomlkit

from daglings.course import EXERCISE_ID, LESSON_FOLDER, MANIFEST, Course, Exercise, Lesson, manifest_text
from daglings.course.workspace import Workspace
from daglings.errors import DaglingsError
from daglings.files import read_text, write_atomically

_TEMPLATES = Path(__file__).with_name("scaffold")
_FIRST_LESSON = "01_assignment"


def scaffold(root: Path, name: str, lesson_name: str | None) -> list[Path]:
    """Add an exercise to the course in `root`, making the course if need be. Returns the new files."""
    if not re.fullmatch(EXERCISE_ID, name):
        raise DaglingsError(
            f"{name!r} cannot be an id. Use lower-case letters, digits and _, starting with a letter."
        )
    exists = (root / MANIFEST).exists()
    if exists and not Workspace(root).is_course:
        raise DaglingsError(f"{root} is a learner's workspace. Name a folder for your course with --course.")
    lessons = Course(root).lessons if exists else []
    if exists and name in Course(root).exercises:
        raise DaglingsError(f"The course already has an exercise called {name}. Choose another id.")
    lesson = _lesson(lessons, lesson_name)
    manifest = _with_exercise(read_text(root / MANIFEST) if exists else manifest_text(), lesson, name)
    exercise = Exercise(name, lesson.folder, root)
    templates = {
        root / exercise.path / "README.md": "task",
        root / exercise.path / exercise.main_file: "starter",
        exercise.solution_folder / exercise.main_file: "solution",
        exercise.solution_folder / "guide.toml": "guide",
        exercise.grader: "grader",
    }
    if taken := [path for path in templates if path.exists()]:
        raise DaglingsError(f"{taken[0]} exists. Move it away, or list {name} in {MANIFEST} yourself.")
    for path, template in templates.items():
        text = string.Template(read_text(_TEMPLATES / f"{template}.txt"))
        write_atomically(path, text.substitute(id=name, title=_title(name)).encode())
    write_atomically(root / MANIFEST, manifest.encode())
    return list(templates)


def _title(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _lesson(lessons: list[Lesson], name: str | None) -> Lesson:
    if name is None and lessons:
        return lessons[-1]
    name = name or _FIRST_LESSON
    for lesson in lessons:
        if name.lstrip("0") in (lesson.folder.lstrip("0"), str(lesson.number)):
            return lesson
    if not re.fullmatch(LESSON_FOLDER, name):
        raise DaglingsError(f"There is no lesson {name}. To start one, give a name such as 02_dates.")
    return Lesson(name, _title(name.partition("_")[2]), [])


def _with_exercise(manifest: str, lesson: Lesson, name: str) -> str:
    """The manifest with one more id. Its author's comments and layout are kept."""
    document: Any = tomlkit.parse(manifest.rstrip() + "\n\n")
    lessons = document.setdefault("lesson", tomlkit.aot())
    if all(one["folder"] != lesson.folder for one in lessons):
        lessons.append(
            {"folder": lesson.folder, "title": lesson.title, "exercises": tomlkit.array().multiline(True)}
        )
    next(one for one in lessons if one["folder"] == lesson.folder)["exercises"].append(name)
    return tomlkit.dumps(document).rstrip() + "\n"
