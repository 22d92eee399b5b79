"""The worker's side of `daglings.engine.suites`: calls pytest, and notes how each test ends."""

import contextlib
import io
import os
import shutil
import sys
import tempfile
import traceback
from collections.abc import Generator
from pathlib import Path
from typing import Any

import msgspec
import pytest

from daglings.engine.suites import ORDER_FILE, PYTEST_OPTIONS, Order, PytestOutcome
from daglings.engine.worker.findings import findings_of
from daglings.record import Error


class _Recorder:
    def __init__(self, folder: Path, order: Order) -> None:
        self._folder = folder
        self._order = order
        self.outcomes: dict[str, PytestOutcome] = {}

    def name_of(self, path: str) -> str | None:
        return str(Path(path).relative_to(self._folder)) if Path(path).is_relative_to(self._folder) else None

    def source(self, name: str) -> str:
        return (self._folder / name).read_text(encoding="utf-8")

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if call.when == "call" or not report.passed:
            name = item.nodeid.partition("::")[2]
            if report.failed and call.excinfo:
                self._note_failure(name, call.excinfo.value, report.capstdout)
            else:
                self.outcomes[name] = PytestOutcome(name, report.outcome, None, report.capstdout)
        return report

    def pytest_exception_interact(self, node: object, call: pytest.CallInfo[Any]) -> None:
        if isinstance(node, pytest.Collector) and call.excinfo:
            error = call.excinfo.value
            cause = error.__cause__ if isinstance(error, node.CollectError) else None
            self._note_failure(node.name, cause or error)

    def _note_failure(self, name: str, error: BaseException, printed: str = "") -> None:
        """The error is placed at the innermost line that is the learner's."""
        places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
        message = str(error)
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno))
            message = error.msg
        elif isinstance(error, pytest.FixtureLookupError):
            message = f"There is no fixture called {error.argname}."
        own = [(file, line) for path, line in places if (file := self.name_of(path))]
        file, line = own[-1] if own else (None, None)
        message = message.replace(f"{self._folder}{os.sep}", "")
        described = Error(type=type(error).__name__, message=message, file=file, line=line)
        findings = []
        if self._order.explain and not any(one.error for one in self.outcomes.values()):
            # A fault in our search must not change how the test ended.
            with contextlib.suppress(Exception):
                modules = [str(path.relative_to(self._folder)) for path in sorted(self._folder.rglob("*.py"))]
                findings = [
                    one for one in findings_of(error, self, modules) if one.file == self._order.test_file
                ]
        in_test = dict(own).get(self._order.test_file)
        self.outcomes[name] = PytestOutcome(name, "failed", described, printed, in_test, findings)


def run_tests(dag_file: str) -> Any:
    """Carry out the order that lies beside this DAG file. The outcomes are plain data, fit for an XCom."""
    given = Path(dag_file).parent
    order = msgspec.json.decode((given / ORDER_FILE).read_bytes(), type=Order)
    # In a copy, a planted bug is no part of the run's record, and so is never blamed on the learner.
    folder = Path(tempfile.mkdtemp()).resolve()
    runner = shutil.ignore_patterns(ORDER_FILE, Path(dag_file).name)
    shutil.copytree(given, folder, ignore=runner, dirs_exist_ok=True)
    for name, text in order.swapped.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    sys.path[:0] = [str(folder), str(folder / "plugins")]
    recorder = _Recorder(folder, order)
    arguments = [order.test_file, "--capture=sys", *PYTEST_OPTIONS]
    # Left to itself, pytest would also list the folders above, which a confined run may not.
    arguments += [f"--rootdir={folder}", f"--confcutdir={folder}"]
    # The default folder has the user's name in it.
    arguments.append(f"--basetemp={Path(tempfile.gettempdir(), 'pytest')}")
    with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()):
        code = pytest.main(arguments, plugins=[recorder])
    outcomes = list(recorder.outcomes.values())
    if code not in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED) and all(
        outcome.state != "failed" for outcome in outcomes
    ):
        error = Error(type="", message=f"pytest stopped, with exit code {int(code)}.")
        outcomes.append(PytestOutcome("pytest", "failed", error))
    return msgspec.to_builtins(outcomes)
