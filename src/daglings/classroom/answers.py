"""Decides which work is a student's answer to each exercise, or that this is not clear.

This module holds the rule for doubt. An answer is graded only when nothing else that the student handed in
could be their later work on that exercise. Otherwise it carries a `doubt`, and gets no mark.
"""

from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from daglings.classroom.assembly import Candidate, assemble
from daglings.classroom.course_index import CourseIndex
from daglings.classroom.matching import SortedUploads, Unmatched
from daglings.classroom.uploads import MAX_STUDENT_ZIP_MB, Upload
from daglings.course import Exercise
from daglings.errors import DaglingsError
from daglings.results import Result

ANSWER_NOT_KEPT = "The answer is not in the results folder. Grade the download that holds it again."

_LISTED_FILES = 10
_MAX_CANDIDATES = 20


class StudentAnswer(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What one download holds for one exercise. With no files, doubt or result, it is the unchanged starter."""

    files: dict[str, str] = {}
    doubt: str = ""
    is_guess: bool = False
    """Nothing in the files points to this exercise."""
    attempt: int = 0
    notes: list[str] = []
    result: Result | None = None
    """The mark itself, from a release that kept no answers."""
    first_seen: int = 0
    """The number of the grading that first read this work."""

    @property
    def is_starter(self) -> bool:
        return not (self.files or self.doubt or self.result)


class FoundAnswers(NamedTuple):
    answers: dict[str, StudentAnswer]
    """By exercise. One for which nothing was handed in is left out."""
    notes: list[str]
    is_for_another_course: bool


def find_answers(uploads: list[Upload], index: CourseIndex, only: Exercise | None = None) -> FoundAnswers:
    """One student's answers. If `only` one exercise is graded, a lone Python file is taken to be for it."""
    files = SortedUploads(uploads, index)
    unknown = [one for one in files.files if index.could_be_main(one) and not files.is_main(one)]
    is_foreign = any(map(index.is_for_another_course, unknown))
    is_guess = len(unknown) == 1 and not (files.mains or is_foreign or index.subjects(unknown[0]))
    if only and is_guess:
        files.take_as_main(unknown[0], only)
    answers, chosen, used = _assemble_all(files)
    unmatched = files.unmatched(used)
    for name, exercise in index.course.exercises.items():
        if name in answers and answers[name].doubt:
            continue
        possible = [one for one in unmatched if name in one.subjects or not one.subjects]
        if name in chosen:
            suspects = [one for one in possible if _could_be_later(one, chosen[name], files)]
        else:
            suspects = [one for one in possible if _could_be_the_answer(one, exercise, files, bool(chosen))]
        if suspects:
            is_vague = name not in answers and not any(one.subjects for one in suspects)
            answers[name] = StudentAnswer(doubt=_doubt(suspects, chosen.get(name)), is_guess=is_vague)
    if only and is_guess:
        answers[only.id] = replace(answers[only.id], is_guess=True)
    return FoundAnswers(answers, _notes(unmatched), is_foreign)


def latest_answer(history: list[StudentAnswer], last_seen: int) -> StudentAnswer | None:
    """The one that counts, among a student's answers to one exercise in several downloads.

    `last_seen` is the number of the last grading that read any new work of theirs.
    """
    # A file that could be for any exercise raises no more doubt once the student's files have been replaced.
    current = (one for one in history if not (one.doubt and one.is_guess and one.first_seen < last_seen))
    answers = sorted(current, key=lambda one: (one.first_seen, bool(one.doubt)))
    if not answers or answers[-1].doubt:
        return answers[-1] if answers else None
    answers = [one for one in answers if not one.doubt]
    if all(one.attempt for one in answers):
        answers.sort(key=lambda one: one.attempt)
    elif any(one.first_seen == answers[-1].first_seen and one.files != answers[-1].files for one in answers):
        return StudentAnswer(doubt="One download has two different answers from this student or group.")
    if answers[-1].is_starter and not all(one.is_starter for one in answers):
        return StudentAnswer(
            doubt="The latest download has the unchanged starter, and an earlier one has work."
        )
    return answers[-1]


def doubt_about_result(answer: StudentAnswer, result: Result) -> str:
    """Why the grader may not have judged this student's work after all."""
    if answer.is_guess and result.status == "failed" and not result.score:
        return f"{answer.notes[0]} It earns no points, and nothing shows that it is meant for this exercise."
    return ""


def _assemble_all(files: SortedUploads) -> tuple[dict[str, StudentAnswer], dict[str, Candidate], set[Upload]]:
    """Each exercise's answer, the edited candidates among them, and every file that was read for one."""
    answers, chosen, used = {}, {}, set[Upload]()
    room = MAX_STUDENT_ZIP_MB * 1024 * 1024
    for name, exercise in files.index.course.exercises.items():
        if not (anchors := files.anchors(exercise)):
            continue
        used.update(anchors)
        try:
            if len(anchors) > _MAX_CANDIDATES:
                raise DaglingsError(f"Over {_MAX_CANDIDATES} files could be the answer: {_listing(anchors)}.")
            candidates = []
            for anchor in anchors:
                candidates.append(assemble(files, exercise, anchor))
                room -= sum(len(text.encode()) for text in candidates[-1].files.values())
                if room < 0:
                    raise DaglingsError(f"The answers hold over {MAX_STUDENT_ZIP_MB} MB of text.")
            best = _choose(candidates, exercise, files)
        except DaglingsError as doubt:
            answers[name] = StudentAnswer(doubt=str(doubt))
            continue
        starters = exercise.starter_history().including(files.index.starters[name])
        for candidate in candidates:
            # A new file beside an unchanged starter is not part of an answer, and may be a misnamed one.
            sources = candidate.sources.items()
            used.update(one for key, one in sources if best or starters.has_file(key, candidate.files[key]))
        if best:
            chosen[name] = best
            rivals = [one for one in files.mains.get(name, []) if one is not best.anchor]
            earlier = (f"{'the earlier ' * best.anchor.replaces(one)}{one}" for one in rivals)
            notes = [f"Graded {best.anchor} and not {one}." for one in earlier] + best.notes(exercise)
            answers[name] = StudentAnswer(files=best.files, attempt=best.anchor.attempt, notes=notes)
        else:
            answers[name] = StudentAnswer(attempt=max(anchor.attempt for anchor in anchors))
    return answers, chosen, used


def _choose(candidates: list[Candidate], exercise: Exercise, files: SortedUploads) -> Candidate | None:
    """The student's work, or None if each is the starter. Raises DaglingsError if that is not clear."""
    starter = files.index.starters[exercise.id]
    edited = [
        one for one in candidates if not exercise.is_starter({name: one.files[name] for name in starter})
    ]
    if starter == files.index.solutions[exercise.id]:
        # The author solved it in place. A right answer is still work, but no file of it may be lent.
        if any(starter.keys() - one.sources.keys() for one in candidates):
            exercise.require_unsolved(starter)
        edited = candidates
    if not edited:
        return None
    first, *others = [
        one for one in edited if not any(_wins(other, one, exercise, files) for other in edited)
    ]
    if any(other.files[name] != first.files[name] for other in others for name in starter):
        listing = ", ".join(str(one.anchor) for one in (first, *others))
        raise DaglingsError(f"These differ, and any could be the answer: {listing}.")
    if later := [one for one in candidates if one not in edited and one.anchor.replaces(first.anchor)]:
        raise DaglingsError(
            f"{later[0].anchor} is the unchanged starter, and the earlier {first.anchor} is not."
        )
    return first


def _wins(candidate: Candidate, rival: Candidate, exercise: Exercise, files: SortedUploads) -> bool:
    one, other = candidate.anchor, rival.anchor

    def rank(upload: Upload) -> int:
        return (upload.name == exercise.main_file) + (upload.parts[-2:] == (exercise.id, exercise.main_file))

    if one.attempt != other.attempt:
        # Canvas does not say whether two files are from one upload. A later file with a better name wins in both cases.
        return one.replaces(other) or (one.attempt > other.attempt and rank(one) > rank(other))
    # Where `check` would have graded one of the two, the student has already chosen.
    folder = root if (root := files.workspace_of(one)) is not None else one.parts[:-1]
    return rank(one) == 2 > rank(other) and other.parts[: len(folder)] == folder


def _could_be_later(other: Unmatched, answer: Candidate, files: SortedUploads) -> bool:
    """Whether a file that matches nothing could be later work than an answer, or a missing part of it."""
    upload, anchor = other.upload, answer.anchor
    if other.is_aside or anchor.replaces(upload):
        return False
    if other.content == "unread":
        return upload.attempt >= anchor.attempt and (upload.is_archive or bool(other.subjects))
    # Canvas gives no number to a text entry or a link, so their place in time is not known.
    is_later = upload.attempt > anchor.attempt or (not upload.attempt and bool(anchor.attempt))
    if other.content == "code":
        return is_later or answer.sources.keys() < answer.files.keys()
    attempts = {main.attempt for mains in files.mains.values() for main in mains}
    return upload.replaces(anchor) and upload.attempt not in attempts


def _could_be_the_answer(other: Unmatched, exercise: Exercise, files: SortedUploads, has_work: bool) -> bool:
    """Whether a file that matches nothing could be the work on an exercise that has none."""
    if other.content == "no work":
        return not (files.anchors(exercise) if other.subjects else files.mains or has_work)
    could_hold_anything = other.content == "code" or other.upload.is_archive
    return bool(other.subjects) or could_hold_anything or not has_work


def _doubt(suspects: list[Unmatched], answer: Candidate | None) -> str:
    unread = [f"{one.upload} {one.upload.problem}." for one in suspects if one.upload.problem]
    what = f"later work than {answer.anchor}, or a part of it" if answer else "the answer"
    return " ".join([f"{_listing([one.upload for one in suspects])} could hold {what}.", *unread[:1]])


def _notes(unmatched: list[Unmatched]) -> list[str]:
    uploads = [one.upload for one in unmatched if not one.is_aside]
    notes = [f"{upload} {upload.problem}." for upload in uploads if upload.problem][:_LISTED_FILES]
    unused = [upload for upload in uploads if not upload.problem]
    return notes + [f"Matched to no exercise: {_listing(unused)}."] * bool(unused)


def _listing(uploads: list[Upload]) -> str:
    more = f" and {len(uploads) - _LISTED_FILES} more" if uploads[_LISTED_FILES:] else ""
    return ", ".join(map(str, uploads[:_LISTED_FILES])) + more
