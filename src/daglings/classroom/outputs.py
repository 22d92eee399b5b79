"""The files that a grading publishes in the results folder."""

from pathlib import Path

import msgspec

from daglings.classroom.course_index import slug
from daglings.classroom.gradebooks import Gradebook, canvas_without_export
from daglings.classroom.marks import ClassMarks
from daglings.classroom.report import class_report, feedback_page
from daglings.classroom.sheets import as_text, write_sheet
from daglings.course.archives import zipped
from daglings.course.copies import numbered


def outputs(
    graded: ClassMarks, book: Gradebook | None, title: str, exported: dict[str, list[float]]
) -> dict[str, bytes]:
    """Each file's content, by its path. See `Gradebook.filled` for `title` and `exported`."""
    files: dict[str, bytes] = {}
    for row in graded.rows:
        names = numbered(Path("feedback", f"{slug(row.student)[:50] or 'student'}.html"))
        row.page = next(name.as_posix() for name in names if name.as_posix() not in files)
        files[row.page] = feedback_page(row, graded.exercises)
    if book and book.roster.lms == "moodle":
        files["moodle_feedback.zip"] = _moodle_feedback(graded, book, files)
    elif any(row.who.lms == "moodle" for row in graded.rows):
        # The id in a folder's name may be a group's, and Moodle would show its feedback to whoever has that number.
        graded.notes.append("For files to import into Moodle, add its grading worksheet with --gradebook.")
    # Filling a gradebook adds remarks and conflicts, so it comes before the files that show them.
    if book := book or canvas_without_export(graded):
        files[f"{book.roster.lms}.csv"] = book.filled(graded, title, exported)
    return files | {
        "grades.csv": _grades_sheet(graded),
        "index.html": class_report(graded),
        "results.json": msgspec.json.format(msgspec.json.encode([row.as_json() for row in graded.rows])),
    }


def _moodle_feedback(graded: ClassMarks, book: Gradebook, pages: dict[str, bytes]) -> bytes:
    files = {}
    for row in graded.rows:
        if row.who.lms == "moodle" and row.who.lms_id in book.rows and (row.handed_in or row.hand_marks):
            # Moodle reads the participant's id from between a folder's first two underscores.
            name = row.student.translate(str.maketrans("_/\\", "   "))
            files[f"{name}_{row.who.lms_id}_assignsubmission_file_/feedback.html"] = pages[row.page]
    return zipped(files)


def _grades_sheet(graded: ClassMarks) -> bytes:
    exercises = [exercise.id for exercise in graded.exercises]
    rows: list[list[object]] = [
        ["student", "lms_id", "late", "score", "max_score", *exercises, "reason", "notes"]
    ]
    for row in graded.rows:
        who = [as_text(row.student), as_text(row.who.lms_id or ""), "late" if row.late else ""]
        scores = [row.score, row.max_score, *(mark.score for mark in row.marks)]
        rows.append([*who, *scores, row.reason, as_text(" ".join(row.all_notes))])
    return write_sheet(rows)
