"""The course: its lessons and exercises, a learner's workspace and progress, and the practice services."""

from daglings.course.answer_files import (
    MAX_ANSWER_FILES,
    SOLUTION_COPY,
    answer_paths,
    is_answer_file,
    read_answer,
)
from daglings.course.manifest import (
    CARRIED_COURSE,
    EXERCISE_ID,
    LESSON_FOLDER,
    MANIFEST,
    Course,
    Edit,
    Exercise,
    Guide,
    Lesson,
    Project,
    Variant,
    manifest_text,
    nearest_root,
)
from daglings.course.toml_files import read_tables, read_toml

__all__ = [
    "CARRIED_COURSE",
    "EXERCISE_ID",
    "LESSON_FOLDER",
    "MANIFEST",
    "MAX_ANSWER_FILES",
    "SOLUTION_COPY",
    "Course",
    "Edit",
    "Exercise",
    "Guide",
    "Lesson",
    "Project",
    "Variant",
    "answer_paths",
    "is_answer_file",
    "manifest_text",
    "nearest_root",
    "read_answer",
    "read_tables",
    "read_toml",
]
