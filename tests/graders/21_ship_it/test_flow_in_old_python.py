STAND_IN = "plugins/old_python.py"
OLD_PYTHON = '''\
import subprocess
import sys
import tempfile
from pathlib import Path

from airflow.sdk import task

RATING = """
import sys

if "airflow" in sys.modules:
    raise ImportError("rating cannot be used in the same Python as Airflow")


class Flow:
    def __init__(self, cubic_metres):
        self.cubic_metres = cubic_metres


def flow(site, level):
    return Flow({"weir": FACTOR, "ford": 2.5}[site] * level**2)
"""


@task
def make_old_python() -> str:
    folder = Path(tempfile.gettempdir(), "old")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (next(folder.glob("lib/*/site-packages")) / "rating.py").write_text(RATING)
    return str(folder / "bin" / "python")
'''


def flow_run(submission, draw):
    factor, level = draw.number(5, 40), draw.number(1, 9) + 0.5
    files = {STAND_IN: OLD_PYTHON.replace("FACTOR", str(factor))}
    return submission.run(conf={"level": level}, files=files), factor * level**2


def test_returns_the_flow(submission, draw):
    """`flow` returns the cubic metres that `rating` gives for `weir` at the run's level."""
    run, expected = flow_run(submission, draw)
    assert run["flow"].result == expected


def test_waits_for_both_tasks(submission, draw):
    """`flow` waits for `make_old_python` and for `level`."""
    run, _ = flow_run(submission, draw)
    assert run.waits_for("flow") >= {"make_old_python", "level"}
