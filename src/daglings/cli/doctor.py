"""`daglings doctor`, which checks the set-up by using each part of it."""

import platform
import shutil
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from importlib import metadata
from pathlib import Path

from daglings import engine, grading
from daglings.cli.terminal import mention_cold_start, say
from daglings.course import Course, nearest_root
from daglings.course.workspace import Workspace
from daglings.engine.home import log_path
from daglings.errors import DaglingsError
from daglings.record import Request

_REINSTALL = "Install Daglings again; in a checkout, delete .venv."
_DAG = """
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("doctor"):
    BashOperator(task_id="add", bash_command="echo {{ 1 + 1 }}")
"""


def main(options: Namespace) -> int:
    mention_cold_start()
    healthy = True
    for name, passed, words in _examine():
        say(f"{'✓' if passed else '✗'} {name}: {words}")
        healthy &= passed
    return 0 if healthy else 2


def _libraries() -> str:
    try:
        return ", ".join(
            f"{name} {metadata.version(name)}" for name in ("daglings", "apache-airflow", "jupyterlab")
        )
    except metadata.PackageNotFoundError as error:
        raise DaglingsError(f"{error}. {_REINSTALL}") from None


def _bash() -> str:
    if found := shutil.which("bash"):
        return found
    raise DaglingsError("It is not on the PATH, and BashOperator needs it. Install bash.")


def _airflow() -> str:
    request = Request(dag_file="doctor.py", files={"doctor.py": _DAG})
    engine.run(request)
    started = time.perf_counter()
    run = engine.run(request)
    if run.state != "success" or run["add"].output != ["2"]:
        raise DaglingsError(f"A trial DAG failed: {run.error or run['add'].error}. See {log_path()}.")
    return f"ran a DAG in {time.perf_counter() - started:.2f} s; its log is {log_path()}"


def _graders() -> str:
    exercise = next(iter(Course.bundled().exercises.values()))
    result = grading.check(exercise, exercise.solution())
    if result.status != "passed":
        raise DaglingsError(f"The solution to {exercise.id} did not pass. {result.message} {_REINSTALL}")
    return f"passed the solution to {exercise.id}"


def _workspace() -> str:
    if (root := nearest_root(Path.cwd())) is None:
        return "none here; `daglings lab` makes one"
    standings = Workspace(root).standings()
    if missing := [name for name, standing in standings.items() if standing.status == "missing"]:
        raise DaglingsError(f"{', '.join(missing)} missing from {root}. `daglings update` restores files.")
    return f"{root}, with {len(standings)} exercises"


def _examine() -> Iterator[tuple[str, bool, str]]:
    """Each part's name, whether it works, and what was found."""
    parts: dict[str, Callable[[], str]] = {
        "Python": lambda: f"{platform.python_version()} on {platform.system()}, at {sys.executable}",
        "Libraries": _libraries,
        "Bash": _bash,
        "Engine": _airflow,
        "Isolation": lambda: ", ".join(engine.protections()) or "none on this system; `grade` will ask first",
        "Graders": _graders,
        "Workspace": _workspace,
    }
    for name, look in parts.items():
        try:
            yield name, True, look()
        except DaglingsError as error:
            yield name, False, str(error)
