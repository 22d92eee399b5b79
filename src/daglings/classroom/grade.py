"""Grades a class, from the download to the files in the results folder."""

import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path

from daglings.classroom import changes
from daglings.classroom.answers import find_answers
from daglings.classroom.cluster import cluster_executor
from daglings.classroom.course_index import CourseIndex
from daglings.classroom.downloads import StudentUploads, split_download
from daglings.classroom.executors import local_executor, require_confinement
from daglings.classroom.gradebooks import Gradebook, read_gradebook
from daglings.classroom.hand_marks import apply_marks_file, empty_marks_file
from daglings.classroom.marking import Marker
from daglings.classroom.marks import MARKS_FILE, ClassMarks
from daglings.classroom.outputs import outputs
from daglings.classroom.results_folder import ResultsFolder, open_results
from daglings.classroom.roster import HandIn, dated, find_students, merged
from daglings.classroom.uploads import opened
from daglings.course import Course, Exercise
from daglings.display.labels import count
from daglings.errors import DaglingsError


def grade_class(
    source: Path,
    out: Path,
    course: Course,
    exercises: Sequence[str] = (),
    *,
    gradebook: Path | None = None,
    assignment: str | None = None,
    groups: Path | None = None,
    seed: str | None = None,
    cluster: str | None = None,
    unconfined: bool = False,
    replace: bool = False,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> ClassMarks:
    """The arguments are those of `daglings grade`."""
    if source.resolve() == out.resolve():
        raise DaglingsError("--out is the folder of submissions itself. Name another, such as results.")
    if groups and not gradebook:
        raise DaglingsError("--groups needs Canvas's gradebook too. Give it with --gradebook.")
    named, path = course.select(list(exercises)), str(source.resolve())
    with contextlib.ExitStack() as stack:
        uploads = stack.enter_context(opened(source, leave_out=out))
        senders, notes = split_download(uploads, course, source.resolve().name.removesuffix(".zip"))
        if not senders:
            raise DaglingsError(
                f"{source} holds no submissions. Give a folder or a zip for each student, or an LMS's download."
            )
        folder = stack.enter_context(open_results(out, seed))
        record, known = folder.record, folder.hand_ins()
        earlier = [] if replace else known
        if not named and earlier and record.are_exercises_named:
            named = _earlier_exercises(folder, course)
        new, chosen = _read(senders, path, CourseIndex(course), named, earlier)
        hand_ins = merged(earlier, dated(new, known))
        book = read_gradebook(gradebook, assignment, hand_ins, groups) if gradebook else None
        if not named:
            notes += _left_out(chosen, course, book)
        record.roster = book.roster if book else None if replace else record.roster
        students = find_students(hand_ins, record.roster)
        executor = stack.enter_context(cluster_executor(cluster)) if cluster else local_executor()
        if not unconfined:
            require_confinement(executor.protections)
        marker = Marker(executor, folder.results(executor.protections), record.seed, on_progress)
        graded = ClassMarks(
            exercises=chosen,
            rows=marker.mark(students, chosen, path),
            protections=executor.protections,
            answers_run=marker.answers_run,
            answers_reused=marker.answers_reused,
        )
        if marks_file := folder.marks_file():
            apply_marks_file(marks_file, graded)
        _require_same_total(graded, folder)
        graded.notes = folder.software_change() + _kept_work(graded, path) + notes
        graded.moved = changes.moved_marks(graded, folder.last_rows)
        graded.conflicts = changes.overwritten_edits(folder)
        record.exercises, record.are_exercises_named = [one.id for one in chosen], bool(named)
        record.protections = executor.protections
        record.title = record.title or _title(chosen)
        folder.publish(outputs(graded, book, assignment or record.title, record.exported), hand_ins)
        folder.keep_marks_file(any(row.hand_marks for row in graded.rows), empty_marks_file(graded))
    return graded


def _title(exercises: list[Exercise]) -> str:
    """Canvas imports into any assignment that has the title, so two assignments must not share one."""
    return "Daglings: " + " to ".join(dict.fromkeys([exercises[0].id, exercises[-1].id]))


def _earlier_exercises(folder: ResultsFolder, course: Course) -> list[Exercise]:
    if unknown := [name for name in folder.record.exercises if name not in course.exercises]:
        raise DaglingsError(
            f"{folder.path} holds marks for {unknown[0]}, which is not in the course in {course.root}. "
            "Name that exercise's course with --course, or name a new --out."
        )
    return course.select(folder.record.exercises)


def _read(
    senders: list[StudentUploads],
    source: str,
    index: CourseIndex,
    named: list[Exercise],
    earlier: list[HandIn],
) -> tuple[list[HandIn], list[Exercise]]:
    """The download's hand-ins, and the exercises to grade: those named, or else all that somebody started."""
    found = [find_answers(one.uploads, index, named[0] if len(named) == 1 else None) for one in senders]
    answers = [(name, answer) for one in found for name, answer in one.answers.items()]
    if not named:
        answers += [item for hand_in in earlier for item in hand_in.answers.items()]
        started = {name for name, answer in answers if not answer.is_starter and not answer.is_guess}
        if not (named := [one for name, one in index.course.exercises.items() if name in started]):
            raise DaglingsError(
                f"Nobody has started an exercise of the course in {index.course.root}. "
                "Name another course with --course, or the exercises with --exercise."
            )
        if len(named) == 1:
            return _read(senders, source, index, named, earlier)
    wanted, known = {one.id for one in named}, {name for name, answer in answers if not answer.is_guess}
    is_other_work = known or any(one.is_for_another_course for one in found)
    if not wanted & known and (is_other_work or not answers):
        there = f" The work is for {', '.join(sorted(known)[:5])}." if known else ""
        raise DaglingsError(
            f"Nothing that was handed in matches {', '.join(sorted(wanted)[:5])} of the course in "
            f"{index.course.root}.{there} Check --exercise, and name your own course with --course."
        )
    return [
        HandIn(
            source=source,
            name=sender.name,
            lms=sender.lms,
            lms_id=sender.lms_id,
            late=sender.late,
            has_files=bool(sender.uploads),
            answers=theirs.answers,
            notes=theirs.notes,
        )
        for sender, theirs in zip(senders, found, strict=True)
    ], named


def _left_out(chosen: list[Exercise], course: Course, book: Gradebook | None) -> list[str]:
    if len(chosen) == len(course.exercises):
        return []
    share = f"{len(chosen)} of the course's {len(course.exercises)} exercises"
    if book:
        raise DaglingsError(f"The class worked on {share}. For a gradebook, say which count with --exercise.")
    return [f"Graded the {share} that somebody started. To set which count, use --exercise."]


def _require_same_total(graded: ClassMarks, folder: ResultsFolder) -> None:
    before, now = set(folder.record.exercises), {exercise.id for exercise in graded.exercises}
    if before and not before & now and any(row.by_hand for row in graded.rows):
        raise DaglingsError(
            f"{folder.path / MARKS_FILE} has rows for totals of other exercises. "
            "Use a new --out for each assignment, or remove those rows."
        )


def _kept_work(graded: ClassMarks, source: str) -> list[str]:
    sources = [{one.source for one in row.who.hand_ins if one.has_files} for row in graded.rows]
    absent, notes = [theirs for theirs in sources if theirs and source not in theirs], []
    if absent:
        notes.append(
            f"Kept the earlier work of {count(len(absent), 'student')} who had none in this download. "
            "To grade this download alone, add --replace."
        )
    if old := absent.count({""}):
        notes.append(
            f"The marks of {count(old, 'student')} are as an earlier release gave them, since it kept no answers. "
            "To regrade them, grade their download again."
        )
    return notes
