"""The answer under test, as a grader sees it."""

import re
from collections import Counter
from typing import Any

import msgspec
import pytest
from msgspec.structs import replace

from daglings.course.practice import with_services
from daglings.engine import RunJob
from daglings.errors import DaglingsError
from daglings.grading.report import GradedRun
from daglings.record import GRADER_DAG, Finding, Inputs, Request, Run
from daglings.results import NAMED_BY_GRADER

RUN_SECONDS = 10

_TRIES_WHEN_KILLED = 3
# How Airflow reports a command that SIGKILL ended, directly or under a shell.
_KILLED_COMMAND = re.compile(r"exit code (-9|137)\b")


def has_crashed(run: Run) -> bool:
    """Whether a process ended abruptly, as it does when the system runs out of memory."""
    errors = (task.error.message for task in run.tasks if task.error)
    return run.limit == "crash" or any(map(_KILLED_COMMAND.search, errors))


class CouldNotRun(AssertionError):
    """The file did not parse, or the run was stopped."""


class Mistake(AssertionError):
    """A failed check whose cause the grader knows: a finding, or a sentence about a line of the main file."""

    def __init__(self, evidence: str, cause: Finding | str, line: int | None = None) -> None:
        super().__init__(evidence)
        self.cause = cause
        self.line = line

    def finding(self, file: str) -> Finding:
        if isinstance(self.cause, Finding):
            return self.cause
        return Finding(kind=NAMED_BY_GRADER, file=file, line=self.line, message=self.cause, fix="")


class PutOff(pytest.skip.Exception):  # type: ignore[name-defined, misc]
    """The run has only just started, so the check will be taken again later."""


class RunCache:
    """Checks that ask for the same run share it."""

    def __init__(self) -> None:
        self._jobs: dict[bytes, RunJob] = {}
        self._tries: Counter[bytes] = Counter()
        self._rehearsing = False
        self._started_earlier: set[bytes] = set()
        self.has_put_off = False

    def begin_round(self, *, rehearsing: bool) -> None:
        self._rehearsing, self._started_earlier = rehearsing, set(self._jobs)

    def get(self, request: Request) -> Run:
        key = msgspec.json.encode(request)
        if key not in self._jobs:
            self._start(key, request)
        if self._rehearsing and key not in self._started_earlier:
            self.has_put_off = True
            raise PutOff
        # Only a crash that happens every time is the answer's own.
        while has_crashed(self._jobs[key].result()) and self._tries[key] < _TRIES_WHEN_KILLED:
            self._start(key, request)
        return self._jobs[key].result()

    def _start(self, key: bytes, request: Request) -> None:
        self._jobs[key] = RunJob(request)
        self._tries[key] += 1

    def close(self) -> None:
        for job in self._jobs.values():
            job.cancel()


class Submission:
    def __init__(self, main_file: str, files: dict[str, str], cache: RunCache) -> None:
        self.main_file = main_file
        self.files = files
        self._cache = cache
        self.runs: list[tuple[Request, Run]] = []

    def run(
        self,
        *,
        dag: str | None = None,
        files: dict[str, str] | None = None,
        dag_id: str | None = None,
        timeout: float = RUN_SECONDS,
        parse_only: bool = False,
        may_break: bool = False,
        **inputs: Any,
    ) -> Run:
        """Run the answer with these `Inputs`. A run that is broken or stopped fails the check.

        `dag` is the text of a DAG of the grader's own, to run in its place; it can import the answer.
        `files` are added to the DAG folder. With `may_break`, a broken run is returned like any other.
        """
        if unknown := inputs.keys() - set(Inputs.__struct_fields__):
            raise DaglingsError(f"A run has no input called {min(unknown)}.")
        request = Request(
            dag_file=GRADER_DAG if dag else self.main_file,
            files=self.files | (files or {}) | ({GRADER_DAG: dag} if dag else {}),
            inputs=with_services(Inputs(**inputs)),
            dag_id=dag_id,
            parse_only=parse_only,
            timeout=timeout,
            graded=True,
            confined=True,
        )
        run = self._cache.get(request)
        self.runs.append((request, run))
        if run.state == "stopped" or (run.state == "broken" and not may_break):
            raise CouldNotRun
        return run

    def parse(self, **options: Any) -> Run:
        """The graph and the settings, without running a task. Ten times cheaper than a run."""
        return self.run(parse_only=True, **options)

    def graded_runs(self) -> list[GradedRun]:
        """The runs so far, without the findings in files that are the grader's."""
        found = []
        for request, run in self.runs:
            own = [name for name, text in self.files.items() if request.files[name] == text]
            findings = [finding for finding in run.findings if finding.file in own]
            found.append(
                GradedRun(
                    inputs=request.inputs,
                    run=replace(run, findings=findings, sources={}, files=dict.fromkeys(run.files, b"")),
                    is_graders_dag=request.dag_file == GRADER_DAG,
                    own_files=own,
                )
            )
        return found
