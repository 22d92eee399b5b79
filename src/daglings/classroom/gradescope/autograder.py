"""Grades one submission inside Gradescope, and writes the results.json that Gradescope reads."""

import hashlib
import os
import sys
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from daglings import engine
from daglings.classroom.examiners import local_examiner, require_confinement
from daglings.classroom.file_names import Catalogue
from daglings.classroom.marking import answer_or_mark
from daglings.classroom.marks import Mark
from daglings.classroom.pile import Pile
from daglings.classroom.uploads import opened
from daglings.course import Course, Exercise
from daglings.display.text import result_text
from daglings.errors import DaglingsError
from daglings.files import write_atomically

SETTINGS = "settings.json"


class Settings(Struct):
    version: int
    secret: str
    unconfined: bool


def grade_submission(root: Path) -> dict[str, Any]:
    settings = msgspec.json.decode((root / "source" / SETTINGS).read_bytes(), type=Settings)
    catalogue, examiner = Catalogue(Course(root / "source" / "course")), local_examiner()
    if not settings.unconfined:
        require_confinement(examiner.protections)
    exercises, tests = list(catalogue.course.exercises.values()), []
    with opened(root / "submission") as uploads:
        pile = Pile(uploads, catalogue, exercises)
        for exercise in exercises:
            blank = examiner.check(exercise, {}, settings.secret)
            found = answer_or_mark(pile, exercise, blank)
            if not isinstance(found, Mark):
                # Students see their inputs and may try again, so each edit gets new ones.
                seed = hashlib.sha256(
                    msgspec.json.encode([settings.secret, found], order="sorted")
                ).hexdigest()
                found = Mark(examiner.check(exercise, found, seed))
            tests.append(_test(exercise, found))
        pile.note_unused()
    return {
        "output": "\n".join(pile.notes),
        "output_format": "text",
        "tests": tests,
        "extra_data": {"protections": examiner.protections},
    }


def _test(exercise: Exercise, mark: Mark) -> dict[str, Any]:
    if mark.outcome == "our fault":
        # With no results.json, Gradescope reports a failed autograder rather than a wrong answer.
        raise DaglingsError(f"{exercise.id} could not be graded. {mark.result.message}")
    doubt = f"{mark.result.message} Submit again, with one readable copy of each file."
    return {
        "name": f"{exercise.id}: {exercise.title()}",
        "score": mark.result.score,
        "max_score": mark.result.max_score,
        "status": "passed" if mark.outcome == "passed" else "failed",
        "output": doubt if mark.undecided else result_text(mark.result),
        "output_format": "text",
        "visibility": "visible",
    }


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
