"""Grades one submission inside Gradescope, and writes the results.json that Gradescope reads."""

import os
import sys
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from daglings import engine, grading
from daglings.classroom.answers import StudentAnswer, find_answers
from daglings.classroom.course_index import CourseIndex
from daglings.classroom.executors import local_executor, require_confinement
from daglings.classroom.marking import mark_for
from daglings.classroom.marks import Mark
from daglings.classroom.uploads import opened
from daglings.course import Course, Exercise
from daglings.display.text import result_text
from daglings.errors import DaglingsError
from daglings.files import digest, write_atomically

SETTINGS = "settings.json"


class AutograderSettings(Struct):
    secret: str
    unconfined: bool
    version: int = 1


class _Test(Struct, kw_only=True, omit_defaults=True):
    """An entry of `tests` in Gradescope's results."""

    name: str = ""
    score: float | None = None
    max_score: float | None = None
    status: str = ""
    output: str = ""
    output_format: str = ""
    visibility: str = ""
    tags: list[str] = []


class _Results(Struct):
    tests: list[_Test] = []


class _Submission(Struct):
    submission_time: datetime
    results: _Results | None = None


class _Metadata(Struct):
    previous_submissions: list[_Submission] = []


def grade_submission(root: Path) -> dict[str, Any]:
    settings = msgspec.json.decode((root / "source" / SETTINGS).read_bytes(), type=AutograderSettings)
    index, protections = CourseIndex(Course(root / "source" / "course")), local_executor().protections
    if not settings.unconfined:
        require_confinement(protections)
    exercises = list(index.course.exercises.values())
    with opened(root / "submission") as uploads:
        answers, notes, _ = find_answers(uploads, index, exercises[0] if len(exercises) == 1 else None)
    tests = [test for one in exercises for test in _tests(one, answers.get(one.id), settings.secret)]
    undecided, metadata = [test for test in tests if test.score is None], root / "submission_metadata.json"
    if undecided and metadata.exists():
        _keep_earlier_scores(undecided, metadata)
    lines = [test.output for test in undecided if test.visibility == "visible"]
    return {
        # Gradescope needs this total if any test has no score.
        "score": sum(test.score or 0 for test in tests),
        "output": "\n".join([*lines, *(note for one in answers.values() for note in one.notes), *notes]),
        "output_format": "text",
        "tests": msgspec.to_builtins(tests),
        "extra_data": {"protections": protections},
    }


def _tests(exercise: Exercise, answer: StudentAnswer | None, secret: str) -> list[_Test]:
    """One entry for the exercise, and a second for its hidden checks, which students see only later."""
    files = answer.files if answer else {}
    # Students see their inputs and may try again, so each edit gets new ones.
    seed = digest([secret, files])
    blanks = {hidden: grading.check(exercise, {}, hidden=hidden) for hidden in (False, True)}

    def marked(hidden: bool) -> Mark:
        result = grading.check(exercise, files, seed=seed, hidden=hidden) if files else None
        mark = mark_for(answer, blanks[hidden], result)
        if mark.outcome == "our fault":
            # With no results.json, Gradescope reports a failed autograder rather than a wrong answer.
            raise DaglingsError(f"{exercise.id} could not be graded. {mark.result.message}")
        return mark

    name, shown = f"{exercise.id}: {exercise.title()}", marked(hidden=False)
    tests = [_test(name, shown, shown.result.score, shown.result.max_score, "visible")]
    if blanks[True].max_score != shown.result.max_score:
        whole = shown if shown.undecided else marked(hidden=True)
        score, most = whole.result.score - shown.result.score, blanks[True].max_score - shown.result.max_score
        tests.append(_test(f"{name}, with hidden checks", whole, score, most, "after_published"))
    return tests


def _test(name: str, mark: Mark, score: int, most: int, visibility: str) -> _Test:
    test = _Test(name=name, max_score=most, output_format="text", visibility=visibility, tags=[mark.outcome])
    if mark.undecided:
        test.output = (
            f"{mark.result.id} was not graded. {mark.result.message} "
            "Submit again, with one readable copy of each file, under the exercise's own name for it."
        )
    else:
        test.score, test.status = score, "passed" if mark.outcome == "passed" else "failed"
        test.output = f"{result_text(mark.result, whole=True)}\n\n{mark.explanation}".strip()
    return test


def _keep_earlier_scores(undecided: list[_Test], metadata: Path) -> None:
    """A new submission replaces the last one's scores, so work that was not graded would take points away."""
    earlier = msgspec.json.decode(metadata.read_bytes(), type=_Metadata, strict=False).previous_submissions
    scores = {
        (test.name, test.max_score): test.score
        for submission in sorted(earlier, key=lambda one: one.submission_time)
        for test in (submission.results or _Results()).tests
        if test.score is not None and "undecided" not in test.tags
    }
    for test in undecided:
        test.score = scores.get((test.name, test.max_score))
        if test.score is not None:
            test.output += " Until then, it keeps the points of the last submission that was graded."


def main(root: Path) -> None:
    if sys.platform == "linux":
        # The container shows all its host's cores, and the engine would start runs, and use memory, for each.
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, [cores[os.urandom(1)[0] % len(cores)]])
    try:
        results = grade_submission(root)
    except DaglingsError as error:
        sys.exit(f"daglings: {error}")
    finally:
        engine.stop()
    write_atomically(root / "results" / "results.json", msgspec.json.encode(results))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
