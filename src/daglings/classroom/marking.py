"""Turns each student's files into marks, running only what has not been run before."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from msgspec.structs import replace

from daglings.classroom.answers import Undecided, Unreadable, take_answer
from daglings.classroom.examiners import Examiner
from daglings.classroom.file_names import Catalogue
from daglings.classroom.ledger import Ledger
from daglings.classroom.marks import Mark
from daglings.classroom.pile import Pile
from daglings.classroom.students import Student
from daglings.course import Exercise
from daglings.results import Result


def answer_or_mark(pile: Pile, exercise: Exercise, blank: Result) -> dict[str, str] | Mark:
    """The files to run, or the mark if that needs no run. `blank` is the result of handing in nothing."""
    if blank.status == "error":
        return Mark(blank)
    try:
        files = take_answer(pile, exercise)
    except Undecided as doubt:
        return Mark(replace(blank, status="error", message=str(doubt)), undecided=True)
    except Unreadable as fault:
        return Mark(replace(blank, status="failed", message=str(fault)))
    if not files:
        return Mark(replace(blank, message=f"{exercise.main_file} was not handed in."))
    if files == pile.catalogue.starters[exercise.id] != exercise.solution():
        return Mark(replace(blank, status="not_started", message="The starter was handed in unchanged."))
    return files


class Marking:
    def __init__(self, examiner: Examiner, ledger: Ledger, catalogue: Catalogue) -> None:
        self._examiner = examiner
        self._ledger = ledger
        self._catalogue = catalogue
        self._pool = ThreadPoolExecutor(examiner.width)
        # Reading keeps only a little ahead of running, so memory does not grow with the class.
        self._room = threading.Semaphore(2 * examiner.width)
        self._futures: dict[str, Future[Result]] = {}
        self._failure: BaseException | None = None
        self.answers_run = self.answers_reused = 0

    def mark(
        self, students: list[Student], exercises: list[Exercise], on_mark: Callable[[], None]
    ) -> list[list[Mark]]:
        """Each student's marks. What was done with their files is added to their notes."""
        try:
            asked = [self._result(exercise, {}) for exercise in exercises]
            blanks = dict(zip(exercises, (future.result() for future in asked), strict=True))
            pending = [self._start(student, blanks, on_mark) for student in students]
            return [
                [_settled(one, blank) for one, blank in zip(row, blanks.values(), strict=True)]
                for row in pending
            ]
        finally:
            self._pool.shutdown(wait=False, cancel_futures=True)

    def _start(
        self, student: Student, blanks: dict[Exercise, Result], on_mark: Callable[[], None]
    ) -> list[Mark | Future[Result]]:
        pile = Pile(student.uploads, self._catalogue, list(blanks))
        marks: list[Mark | Future[Result]] = []
        for exercise, blank in blanks.items():
            found = answer_or_mark(pile, exercise, blank)
            if isinstance(found, Mark):
                marks.append(found)
                on_mark()
            else:
                marks.append(future := self._result(exercise, found))
                future.add_done_callback(lambda _: on_mark())
        pile.note_unused()
        student.notes += pile.notes
        return marks

    def _result(self, exercise: Exercise, files: dict[str, str]) -> Future[Result]:
        key = self._ledger.key(exercise, files, self._examiner.protections)
        if key in self._futures:
            return self._futures[key]
        if kept := self._ledger.recall(key):
            self._futures[key] = Future()
            self._futures[key].set_result(kept)
            self.answers_reused += bool(files)
        else:
            self._room.acquire()
            if self._failure:
                raise self._failure
            self._futures[key] = self._pool.submit(self._run, key, exercise, files)
            self.answers_run += bool(files)
        return self._futures[key]

    def _run(self, key: str, exercise: Exercise, files: dict[str, str]) -> Result:
        try:
            result = self._examiner.check(exercise, files, self._ledger.seed)
            self._ledger.keep(key, result)
            return result
        except BaseException as failure:
            self._failure = failure
            raise
        finally:
            self._room.release()


def _settled(mark: Mark | Future[Result], blank: Result) -> Mark:
    # A grader that failed may not have got as far as counting its points.
    return mark if isinstance(mark, Mark) else Mark(replace(mark.result(), max_score=blank.max_score))
