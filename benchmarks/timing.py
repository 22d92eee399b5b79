"""What the benchmarks share: a clock for whole commands, an engine of their own, and stock Airflow."""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

import psutil

from daglings import engine
from daglings.course import Course
from daglings.engine.client import engine_pid
from daglings.engine.home import HOME_VARIABLE
from daglings.engine.processes import family

COURSE = Course.bundled()
DAGLINGS = COURSE.root / "daglings"
AIRFLOW = (sys.executable, "-m", "airflow")
# A person does not press Enter again within this time, and the engine uses it to ready its spare workers.
PAUSE = 0.7

CHAIN = """
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, chain

with DAG("chain", params={"file": "a.csv"}) as dag:
    chain(*(BashOperator(task_id=f"t{n}", bash_command="echo {{ params.file }} {{ ds }}") for n in range(%d)))
"""
# The three checks of `announce_file`, as an instructor would write them without Daglings.
PLAIN_GRADER = """
import os, pytest
from airflow.dag_processing.dagbag import DagBag

@pytest.fixture(scope="module")
def dag():
    return DagBag(os.environ["AIRFLOW__CORE__DAGS_FOLDER"]).dags["announce_file"]

def test_declares_the_param(dag):
    assert dag.params["filename"] == "gauges.csv"

@pytest.mark.parametrize("conf", [{}, {"filename": "tides.csv"}])
def test_announces(dag, conf):
    printed = dag.test(run_conf=conf).get_task_instance("announce").xcom_pull(task_ids="announce")
    assert printed == f"Reading {conf.get('filename', 'gauges.csv')}"
"""


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """Holds the homes of an engine and of stock Airflow."""
    # Not $TMPDIR, since the engine's socket needs a short path.
    with tempfile.TemporaryDirectory(dir="/tmp") as scratch:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ[HOME_VARIABLE] = f"{scratch}/engine"
        os.environ.update(AIRFLOW_HOME=f"{scratch}/stock", AIRFLOW__CORE__LOAD_EXAMPLES="False")
        try:
            yield Path(scratch)
        finally:
            engine.stop()


def timed(
    *command: object,
    changed: Path | None = None,
    repeats: int = 1,
    cold: bool = False,
    pause: float = PAUSE,
    status: int = 0,
) -> float:
    """The median time of a command that ends with this status."""
    seconds = []
    for _ in range(repeats):
        if changed:
            change(changed)
        if cold:
            engine.stop()
        time.sleep(pause)
        start = time.perf_counter()
        done = subprocess.run([str(part) for part in command], capture_output=True, text=True, check=False)
        seconds.append(time.perf_counter() - start)
        if done.returncode != status:
            sys.exit(f"{done.args} ended with {done.returncode}:\n{(done.stdout + done.stderr)[-3000:]}")
    return statistics.median(seconds)


def change(file: Path) -> None:
    file.write_text(f"{file.read_text()}# {uuid.uuid4()}\n")


def use_stock_airflow(dag_folder: Path) -> None:
    """Give stock Airflow a DAG folder, and a migrated database."""
    os.environ["AIRFLOW__CORE__DAGS_FOLDER"] = str(dag_folder.absolute())
    if not Path(os.environ["AIRFLOW_HOME"], "airflow.db").exists():
        timed(*AIRFLOW, "db", "migrate")


def plain_grader(answer_folder: Path, *, passes: bool = True) -> float:
    """The time of a cold pytest that grades `announce_file` on stock Airflow, with two `dag.test()` runs."""
    use_stock_airflow(answer_folder)
    grader = Path(os.environ["AIRFLOW_HOME"], "test_plain.py")
    grader.write_text(PLAIN_GRADER)
    return timed(sys.executable, "-m", "pytest", "--disable-plugin-autoload", grader, status=int(not passes))


def engine_processes() -> list[psutil.Process]:
    return list(family(psutil.Process(pid))) if (pid := engine_pid()) else []


def megabytes(processes: list[psutil.Process]) -> float:
    """A page that several processes share counts once. Linux only."""
    total = 0
    for process in set(processes):
        with contextlib.suppress(psutil.Error):
            total += getattr(process.memory_full_info(), "pss", 0)
    return total / 2**20
