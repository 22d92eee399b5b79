"""Runs one grader in a warm pytest. It is a job module; see `daglings.engine.daemon.forkserver`."""

import contextlib
import io
import os
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import NoReturn

import msgspec
import pytest
from msgspec.structs import replace

from daglings.course.finding_lessons import with_lesson
from daglings.engine import channel, client
from daglings.engine.channel import Channel
from daglings.engine.suites import PYTEST_OPTIONS
from daglings.errors import EngineError
from daglings.findings.rules import GENERAL_RULES
from daglings.grading import evidence, plugin
from daglings.grading.report import CheckCase, GradedRun, GraderReport, GraderRequest
from daglings.grading.submission import has_crashed
from daglings.record import Finding, Run
from daglings.results import Check, Result

_REHEARSALS = 3
_GENERAL_KINDS = {rule.name for rule in GENERAL_RULES}


class ResultCollector:
    """A pytest plugin that turns the tests of one grader into a result."""

    def __init__(self, request: GraderRequest) -> None:
        self._request = request
        self._id = Path(request.grader).stem.removeprefix("test_")
        self._missing = f"{self._id}.py" not in request.files
        self._items: list[pytest.Item] = []
        self._outcomes: dict[pytest.Item, Check] = {}
        self._faults: list[str] = []
        self._has_finished = False

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        session.config.stash[plugin.GIVEN_FILES] = self._request.files
        self._cache = session.config.stash[plugin.RUN_CACHE]

    def pytest_ignore_collect(self) -> bool:
        # pytest asks this of every other lesson and grader, and not of the file that it was given.
        return True

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._faults.append(report.longreprtext)

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self._items = [
            item
            for item in session.items
            if self._request.only in (None, _name(item), item.name)
            and (self._request.hidden or not _is_hidden(item))
            and (_is_seeded(item) or not self._request.seeded_only)
        ]
        if faulty := next((item for item in self._items if _points(item) is None), None):
            self._faults.append(f"{_name(faulty)}: give a whole number, as in `@pytest.mark.points(2)`.")
        elif self._missing:
            self._outcomes = {item: _check(item, passed=False) for item in self._items}
        else:
            self._run_in_rounds(session)
        self._has_finished = True
        return True

    def _run_in_rounds(self, session: pytest.Session) -> None:
        # In a rehearsal, a test that asks for a new run is put off, so that all such runs start at once.
        for rehearsals_left in reversed(range(1 if self._request.stop_early else _REHEARSALS + 1)):
            self._cache.begin_round(rehearsing=rehearsals_left > 0)
            for item in [item for item in self._items if item not in self._outcomes]:
                if not self._request.skip_decided or self._earlier_cases_passed(item):
                    self._run(item)
                if self._request.stop_early and session.testsfailed:
                    break

    def _run(self, item: pytest.Item) -> None:
        self._cache.has_put_off = False
        item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
        # A check that was put off has not passed, even if it went on after that, as it does after a subtest.
        if self._cache.has_put_off and item in self._outcomes and self._outcomes[item].passed:
            del self._outcomes[item]

    def _earlier_cases_passed(self, item: pytest.Item) -> bool:
        earlier = [one for one in self._items[: self._items.index(item)] if _name(one) == _name(item)]
        return all(one in self._outcomes and self._outcomes[one].passed for one in earlier)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if self._cache.has_put_off or (report.passed and call.when != "call"):
            return report
        check = _check(item, passed=report.passed)
        if not report.passed:
            is_engines = call.excinfo and call.excinfo.errisinstance(EngineError)
            case = item.stash.get(plugin.FAILED_CASE, None)
            if not case and (is_engines or not self._request.is_baseline):
                self._faults.append(f"{_name(item)}: {call.excinfo.exconly() if call.excinfo else 'failed'}")
            limit = next((_limit_met(one.run) for one in _runs(item)[-1:]), None)
            check = replace(check, message=evidence.describe(case) if case else "", limit=limit)
        if self._outcomes.setdefault(item, check).passed:
            self._outcomes[item] = check
        return report

    def report(self, printed: str) -> GraderReport:
        cases = []
        for item in self._items:
            if case := item.stash.get(plugin.FAILED_CASE, None):
                cases.append(case)
            elif item.name == self._request.only and item in self._outcomes:
                cases.append(CheckCase(name=item.name, runs=_runs(item)))
        seeded = {_name(item) for item in self._items if _is_seeded(item)}
        result = self._result(printed)
        general = _GENERAL_KINDS.intersection(finding.kind for finding in result.findings)
        return GraderReport(result, cases, sorted(seeded), sorted(general))

    def _result(self, printed: str) -> Result:
        done = [item for item in self._items if item in self._outcomes]
        by_name: dict[str, Check] = {}
        for check in (self._outcomes[item] for item in done):
            # A check passes when all its cases do, and otherwise reports the first that did not.
            if by_name.setdefault(check.name, check).passed:
                by_name[check.name] = check
        checks = list(by_name.values())
        result = Result(id=self._id, status="missing", max_score=sum(check.points for check in checks))
        # If pytest stopped part of the way, the checks that it got through are no verdict.
        if self._faults or not checks or not self._has_finished:
            ending = "It stopped before its last check." if checks else "It ran no check."
            reason = self._faults[0] if self._faults else f"{ending}\n{printed}"
            return replace(result, status="error", message=f"The grader failed. {reason}")
        if self._missing:
            return result
        findings: dict[object, Finding] = {}
        for found in self._findings(done):
            findings.setdefault((found.kind, found.file, found.line), with_lesson(found))
        faults = (fault for item in done for one in _runs(item) for fault in one.run.finding_faults)
        return replace(
            result,
            status="passed" if all(check.passed for check in checks) else "failed",
            score=sum(check.points for check in checks if check.passed),
            checks=checks,
            findings=list(findings.values()),
            finding_faults=list(dict.fromkeys(faults)),
        )

    def _findings(self, done: list[pytest.Item]) -> Iterator[Finding]:
        cases = (item.stash.get(plugin.FAILED_CASE, None) for item in done)
        yield from [case.cause for case in cases if case and case.cause][:1]
        # A finding quotes its run, so it is taken from a failed check if it can be: that is the run shown.
        for item in sorted(done, key=lambda item: self._outcomes[item].passed):
            for found in (found for one in _runs(item) for found in one.run.findings):
                # An error in a check that passed is one that the grader wanted.
                if not (self._outcomes[item].passed and found.kind in _GENERAL_KINDS):
                    yield found


def _runs(item: pytest.Item) -> list[GradedRun]:
    submission = item.stash.get(plugin.SUBMISSION, None)
    return submission.graded_runs() if submission else []


def _limit_met(run: Run) -> str | None:
    """Where the system refuses the memory, the run is not stopped: Python raises an error in it."""
    if has_crashed(run):
        return "crash"
    errors = [run.error, *(task.error for task in run.tasks)]
    return "memory" if any(error and error.type == "MemoryError" for error in errors) else run.limit


def _name(item: pytest.Item) -> str:
    return item.name.partition("[")[0]


def _is_seeded(item: pytest.Item) -> bool:
    return "draw" in getattr(item, "fixturenames", ())


def _is_hidden(item: pytest.Item) -> bool:
    return item.get_closest_marker("hidden") is not None


def _points(item: pytest.Item) -> int | None:
    """None if the marker does not hold one whole number."""
    given = marker.args if (marker := item.get_closest_marker("points")) else (1,)
    return given[0] if [type(one) for one in given] == [int] else None


def _check(item: pytest.Item, passed: bool) -> Check:
    return Check(
        name=_name(item),
        title=plugin.title_of(item),
        passed=passed,
        points=_points(item) or 0,
        hidden=_is_hidden(item),
    )


def _grade(request: GraderRequest) -> GraderReport:
    lesson = Path(request.grader).parent
    collector, printed = ResultCollector(request), io.StringIO()
    arguments = [
        request.grader,
        f"--grading-seed={request.seed}",
        f"--rootdir={lesson}",
        f"--confcutdir={lesson.parent}",
        *("--import-mode=importlib", "-qs", "-pno:logging", *PYTEST_OPTIONS),
    ]
    with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
        pytest.main(arguments, plugins=[plugin, collector])
    return collector.report(printed.getvalue())


def warm(folder: Path) -> None:
    grader = folder / "test_warm_up.py"
    grader.write_text("def test_fails(draw):\n    assert draw.word() == ''\n")
    _grade(GraderRequest(grader=str(grader), files={"warm_up.py": ""}))


def rehearse(folder: Path) -> None:
    warm(folder)


def prepare(folder: Path) -> None:
    os.chdir(folder)
    os.environ["TMPDIR"] = str(folder)


def serve(folder: Path, link: Channel) -> None:
    def start_again() -> NoReturn:
        link.send(channel.OUTDATED)
        os._exit(0)

    client.never_start(start_again)
    kind, body = link.receive()
    if kind == channel.INPUT:
        link.send(channel.RESULT, _grade(msgspec.json.decode(body, type=GraderRequest)))
