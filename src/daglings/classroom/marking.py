"""Turns each student's answers into marks, running only what has not been run before."""

from collections.abc import Callable, Iterable
from multiprocessing.pool import ThreadPool
from typing import NamedTuple

from msgspec.structs import replace

from daglings.classroom.answers import ANSWER_NOT_KEPT, StudentAnswer, doubt_about_result
from daglings.classroom.executors import Executor
from daglings.classroom.marks import Mark, StudentMarks
from daglings.classroom.result_cache import ResultCache
from daglings.classroom.roster import Student, download_name
from daglings.course import Exercise
from daglings.results import Result


class _Job(NamedTuple):
    exercise: Exercise
    files: dict[str, str]
    seed: str


def mark_for(answer: StudentAnswer | None, blank: Result, result: Result | None) -> Mark:
    """`blank` is the result of handing in nothing, and `result` is that of the answer's files, if it has any."""
    if blank.status == "error":
        return Mark(blank)
    if answer is None:
        return Mark(replace(blank, message=f"{blank.id}.py was not handed in."))
    doubt = answer.doubt or (doubt_about_result(answer, result) if result else "")
    if answer.result and answer.result.max_score != blank.max_score:
        doubt = ANSWER_NOT_KEPT
    if doubt:
        return Mark(replace(blank, status="error", message=doubt), undecided=True)
    if result := result or answer.result:
        # A grader that failed may not have got as far as counting its points.
        return Mark(replace(result, max_score=blank.max_score))
    return Mark(replace(blank, status="not_started", message="The starter was handed in unchanged."))


def grader_fault(solution: Result, result: Result) -> str:
    """Why a failed result cannot be trusted: the course's own solution fails in the same place."""
    if solution.status == "error":
        return solution.message
    failed = {check.name for check in result.checks if not check.passed}
    check = next((one for one in solution.checks if not one.passed and one.name in failed), None)
    return (
        f"The course's own solution fails {check.name}, so that check is not trusted.\n{check.message}"
        if check
        else ""
    )


class Marker:
    def __init__(
        self, executor: Executor, cache: ResultCache, seed: str, on_progress: Callable[[int, int], None]
    ) -> None:
        self._executor = executor
        self._cache = cache
        self._seed = seed
        self._on_progress = on_progress
        self._results: dict[str, Result] = {}
        self._solutions: dict[Exercise, dict[str, str]] = {}
        self.answers_run = self.answers_reused = 0

    def mark(self, students: list[Student], exercises: list[Exercise], source: str) -> list[StudentMarks]:
        self._solutions = {exercise: exercise.solution() for exercise in exercises}
        answers = [
            self._job(exercise, answer)
            for student in students
            for exercise in exercises
            if (answer := student.answer(exercise)[0]) and answer.files
        ]
        new = self._not_cached(answers)
        self.answers_run, self.answers_reused = len(new), len(self._results)
        self._run(self._not_cached(_Job(exercise, {}, self._seed) for exercise in exercises) | new)
        failed = (job for job in answers if self._result(job).status == "failed")
        self._run(self._not_cached(map(self._solution_for, failed)))
        return [self._row(student, exercises, source) for student in students]

    def _row(self, student: Student, exercises: list[Exercise], source: str) -> StudentMarks:
        marks, notes, counted = [], [], []
        is_in_source = any(hand_in.source == source for hand_in in student.hand_ins)
        for exercise in exercises:
            answer, hand_in = student.answer(exercise)
            marks.append(self._mark(exercise, answer))
            if answer and hand_in:
                counted.append(hand_in)
                notes += answer.notes
                here = (one.answers.get(exercise.id) for one in student.hand_ins if one.source == source)
                if (
                    is_in_source
                    and answer.files
                    and all(not one or one.files != answer.files for one in here)
                ):
                    student.remarks.append(f"For {exercise.id}, the work in {download_name(hand_in)} counts.")
                if answer.files and answer.files == self._solutions[exercise]:
                    student.remarks.append(f"{exercise.id} is an exact copy of the course's solution.")
        counted = counted or student.hand_ins[-1:]
        notes += [note for hand_in in counted for note in hand_in.notes]
        late = student.late or any(hand_in.late for hand_in in counted)
        return StudentMarks(who=student, marks=marks, late=late, notes=list(dict.fromkeys(notes)))

    def _mark(self, exercise: Exercise, answer: StudentAnswer | None) -> Mark:
        result = None
        if answer and answer.files:
            result = self._result(job := self._job(exercise, answer))
            if result.status == "failed" and (
                fault := grader_fault(self._result(self._solution_for(job)), result)
            ):
                result = Result(id=exercise.id, status="error", message=fault)
        return mark_for(answer, self._result(_Job(exercise, {}, self._seed)), result)

    def _job(self, exercise: Exercise, answer: StudentAnswer) -> _Job:
        # Feedback shows inputs, so work that arrives after a grading gets new ones.
        seed = f"{self._seed}/{answer.first_seen}" if answer.first_seen > 1 else self._seed
        return _Job(exercise, answer.files, seed)

    def _solution_for(self, job: _Job) -> _Job:
        return job._replace(files=self._solutions[job.exercise])

    def _result(self, job: _Job) -> Result:
        return self._results[self._cache.key(*job)]

    def _not_cached(self, jobs: Iterable[_Job]) -> dict[str, _Job]:
        """Load the results that are cached, and return the other jobs by key. Equal answers share one."""
        by_key = {self._cache.key(*job): job for job in jobs}
        for key in by_key.keys() - self._results.keys():
            if cached := self._cache.get(key):
                self._results[key] = cached
        return {key: job for key, job in by_key.items() if key not in self._results}

    def _run(self, jobs: dict[str, _Job]) -> None:
        total = len(self._results) + len(jobs)
        # After Ctrl-C, a ThreadPoolExecutor would keep Python alive until its graders had ended.
        with ThreadPool(self._executor.width) as pool:
            for key, result in pool.imap_unordered(lambda key: (key, self._check(jobs[key])), jobs):
                self._results[key] = result
                is_failed_solution = result.status == "failed" and jobs[key] == self._solution_for(jobs[key])
                # What may be a fault of ours is tried again in the next grading.
                if not (_has_fault(result) or result.has_crashed or is_failed_solution):
                    self._cache.put(key, result)
                self._on_progress(len(self._results), total)

    def _check(self, job: _Job) -> Result:
        result = self._executor.check(*job)
        # If the engine has just ended, a second try starts a new one.
        return self._executor.check(*job) if _has_fault(result) else result


def _has_fault(result: Result) -> bool:
    return result.status == "error" or bool(result.finding_faults)
