"""Runs one grader in a warm pytest. It is a job module; see `daglings.engine.host`."""

import contextlib
import io
import os
from collections.abc import Generator
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace

from daglings.engine import channel
from daglings.engine.channel import Channel
from daglings.grading import Order, plugin
from daglings.record import Finding
from daglings.results import Check, Result


class Marker:
    """A pytest plugin that turns the tests of one grader into a result."""

    def __init__(self, order: Order) -> None:
        self._order = order
        self._id = Path(order.grader).stem.removeprefix("test_")
        self._missing = f"{self._id}.py" not in order.files
        self._checks: dict[str, Check] = {}
        self._findings: dict[Finding, None] = {}
        self._faults: list[str] = []

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        session.config.stash[plugin.GIVEN_FILES] = self._order.files
        self._cache = session.config.stash[plugin.RUN_CACHE]

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._faults.append(report.longreprtext)

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        items = [item for item in session.items if self._order.only in (None, _name(item))]
        if self._missing:
            self._checks = {_name(item): _check(item, passed=False) for item in items}
            return True
        # A rehearsal takes each test as far as asking for its first run, so that all those start at once.
        for rehearsing in (False,) if self._order.stop_early else (True, False):
            self._cache.rehearsing = rehearsing
            for item in items:
                item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
                if self._order.stop_early and session.testsfailed:
                    break
        return True

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if self._cache.rehearsing or (report.passed and call.when != "call"):
            return report
        submission = item.stash.get(plugin.SUBMISSION, None)
        runs = [run for _, run in submission.runs] if submission else []
        self._findings |= dict.fromkeys(finding for run in runs for finding in run.findings)
        check = _check(item, passed=report.passed)
        if not report.passed:
            if plugin.FEEDBACK not in item.stash:
                self._faults.append(f"{item.name}: {call.excinfo.exconly() if call.excinfo else 'failed'}")
            limit = runs[-1].limit if runs else None
            check = replace(check, message=item.stash.get(plugin.FEEDBACK, ""), limit=limit)
        # A check passes when all its cases do, and otherwise reports the first that did not.
        if self._checks.setdefault(check.name, check).passed:
            self._checks[check.name] = check
        return report

    def result(self, printed: str) -> Result:
        checks = list(self._checks.values())
        result = Result(id=self._id, status="missing", max_score=sum(check.points for check in checks))
        if self._faults or not checks:
            reason = self._faults[0] if self._faults else f"It ran no check.\n{printed}"
            return replace(result, status="error", message=f"The grader failed. {reason}")
        if self._missing:
            return result
        return replace(
            result,
            status="passed" if all(check.passed for check in checks) else "failed",
            score=sum(check.points for check in checks if check.passed),
            checks=checks,
            findings=list({(found.kind, found.file, found.line): found for found in self._findings}.values()),
        )


def _name(item: pytest.Item) -> str:
    return item.name.partition("[")[0]


def _check(item: pytest.Item, passed: bool) -> Check:
    points = item.get_closest_marker("points")
    return Check(
        name=_name(item), title=plugin.title_of(item), passed=passed, points=points.args[0] if points else 1
    )


def _grade(order: Order) -> Result:
    lesson = Path(order.grader).parent
    marker, printed = Marker(order), io.StringIO()
    arguments = [
        *(
            order.grader,
            f"--grading-seed={order.seed}",
            f"--rootdir={lesson}",
            f"--confcutdir={lesson.parent}",
        ),
        *("-c", os.devnull, "--import-mode=importlib", "--disable-plugin-autoload", "--tb=no", "-qs"),
        *("-pno:cacheprovider", "-pno:logging", "-pno:faulthandler"),
        # These two collect garbage several times as they finish.
        *("-pno:unraisableexception", "-pno:threadexception"),
    ]
    with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
        pytest.main(arguments, plugins=[plugin, marker])
    return marker.result(printed.getvalue())


def warm(folder: Path) -> None:
    grader = folder / "test_warm_up.py"
    grader.write_text("def test_fails(draw):\n    assert draw.word() == ''\n")
    _grade(Order(grader=str(grader), files={"warm_up.py": ""}, seed="", only=None, stop_early=False))


def prepare(folder: Path) -> None:
    os.chdir(folder)
    os.environ["TMPDIR"] = str(folder)


def serve(folder: Path, link: Channel) -> None:
    kind, body = link.receive()
    if kind == channel.INPUT:
        link.send(channel.RESULT, _grade(msgspec.json.decode(body, type=Order)))
