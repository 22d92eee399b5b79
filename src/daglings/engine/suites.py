"""Run a file of pytest tests inside the engine, where Airflow is loaded and a runaway can be stopped."""

import os
from typing import Literal

import msgspec
from msgspec import Struct

from daglings.engine.client import run
from daglings.record import Error, Finding, Request, Run

PYTEST_OPTIONS = (
    *("-c", os.devnull, "--disable-plugin-autoload", "--tb=no", "-pno:cacheprovider", "-pno:faulthandler"),
    # These two collect garbage several times as they finish.
    *("-pno:unraisableexception", "-pno:threadexception"),
    # These serve only options that are never given, and every session would pay to load them.
    *("-pno:debugging", "-pno:doctest", "-pno:junitxml", "-pno:pastebin"),
    *("-pno:setuponly", "-pno:setupplan", "-pno:stepwise"),
)

ORDER_FILE = "suite_order.json"
SUITE_DAG = """
from airflow.sdk import DAG, task

from daglings.engine.worker.suite import run_tests

with DAG("suite"):

    @task
    def run_the_tests():
        return run_tests(__file__)

    run_the_tests()
"""


class Order(Struct, frozen=True):
    """Which tests to run. Graders import this name, and hand-outs carry graders, so it cannot change."""

    test_file: str
    swapped: dict[str, str] = {}
    """Files that the tests find in place of the DAG folder's own, such as one with a planted bug."""
    explain: bool = False
    """Look for findings in the first test that fails."""

    def as_file(self) -> dict[str, str]:
        return {ORDER_FILE: msgspec.json.encode(self).decode()}


class PytestOutcome(Struct, frozen=True):
    """How one test ended. A file that cannot be imported counts as a test that failed."""

    name: str
    state: Literal["passed", "failed", "skipped"]
    error: Error | None = None
    printed: str = ""
    line: int | None = None
    """The last line of the test file on the way to the error."""
    findings: list[Finding] = []


def outcomes_of(record: Run) -> list[PytestOutcome]:
    """What became of the tests in a run of `SUITE_DAG`."""
    if error := record.error or record["run_the_tests"].error:
        return [PytestOutcome("pytest", "failed", Error(type=error.type, message=error.message))]
    return msgspec.convert(record["run_the_tests"].result, list[PytestOutcome])


def run_suite(files: dict[str, str], order: Order) -> list[PytestOutcome]:
    files = files | order.as_file() | {"suite_dag.py": SUITE_DAG}
    return outcomes_of(run(Request(dag_file="suite_dag.py", files=files)))
