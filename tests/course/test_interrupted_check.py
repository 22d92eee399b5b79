"""A check that is interrupted, or loses its engine, changes no file of the workspace."""

import os
import signal
import subprocess
import sys
import tempfile
import time

import pytest

from daglings.authoring.scaffolding import scaffold
from daglings.course import Course
from daglings.course.copies import hand_out
from daglings.course.workspace import Workspace
from daglings.engine import client
from daglings.engine.home import HOME_VARIABLE

# The grader has started its runs by the time that it gets here.
WAITING_CHECK = """

def test_waits():
    import pathlib, time
    pathlib.Path({reached!r}).touch()
    while not pathlib.Path({go_on!r}).exists():
        time.sleep(0.02)
"""


@pytest.fixture
def work(tmp_path):
    """`first` has passed. `second` is right and has not been checked."""
    for name in ("first", "second"):
        scaffold(tmp_path / "course", name, None)
    hand_out(Course(tmp_path / "course"), tmp_path / "work")
    work = Workspace(tmp_path / "work")
    waiting = WAITING_CHECK.format(reached=str(tmp_path / "reached"), go_on=str(tmp_path / "go_on"))
    for exercise in work.course.exercises.values():
        exercise.grader.write_text(exercise.grader.read_text() + waiting)
        (work.folder(exercise) / exercise.main_file).write_text(exercise.solution()[exercise.main_file])
    first = work.course.exercise("first")
    work.take_hint(first)
    work.record(first, first.solution(), "passed")
    return work


@pytest.fixture
def start_check(work, tmp_path, request):
    def start(*names):
        process = subprocess.Popen(
            [sys.executable, "-m", "daglings", "check", *names],
            cwd=work.root,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            # A shell has its background jobs ignore Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        )
        request.addfinalizer(process.kill)
        while not (tmp_path / "reached").exists():
            assert process.poll() is None, process.communicate()[0]
            time.sleep(0.02)
        return process

    return start


def contents(work):
    return {path: path.read_bytes() for path in work.root.rglob("*") if path.is_file()}


@pytest.mark.parametrize("names", [["second"], ["first", "second"]], ids=["one", "several"])
def test_ctrl_c_ends_it_without_waiting_for_the_grader(work, start_check, names):
    before, process = contents(work), start_check(*names)
    process.send_signal(signal.SIGINT)
    printed = process.communicate(timeout=120)[0]
    assert (process.returncode, "Interrupted" in printed, "Traceback" in printed) == (130, True, False)
    assert contents(work) == before


@pytest.fixture
def own_engine(monkeypatch):
    with tempfile.TemporaryDirectory() as home:
        monkeypatch.setenv(HOME_VARIABLE, home)
        yield
        client.stop()


@pytest.mark.system
def test_a_pass_outlasts_a_killed_engine_and_a_stopped_one(work, start_check, tmp_path, own_engine):
    before, process = contents(work), start_check("first")
    os.kill(client.engine_pid(), signal.SIGKILL)
    (tmp_path / "go_on").touch()
    printed = process.communicate()[0]
    assert (process.returncode, "✓ first · passed" in printed, contents(work)) == (0, True, before)

    for name in ("reached", "go_on"):
        (tmp_path / name).unlink()
    process = start_check("first", "second")
    client.stop()
    printed = process.communicate()[0]
    assert (process.returncode, "✗" in printed, contents(work)) == (2, False, before), printed
