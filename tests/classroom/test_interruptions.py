"""A grading that is interrupted, or whose engine is killed, loses nothing and changes no mark."""

import itertools
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time

import pytest

from daglings import engine
from daglings.classroom import results_folder
from daglings.engine.client import engine_pid
from daglings.errors import DaglingsError
from daglings.results import Result

CLASS = {"ada_1_5_greet.py": "good", "bo_2_6_greet.py": "good good", "cy_3_7_greet.py": "good good good"}


def published(folder):
    paths = [*folder.glob("*.csv"), *folder.glob("feedback/*"), *folder.glob("results.json")]
    return {path.relative_to(folder): path.read_bytes() for path in paths}


def test_a_grading_that_is_cut_short_resumes(grade, make_folder, stand_in):
    def fail_at_cy(files):
        if files["greet.py"] == "good good good":
            raise DaglingsError("The cluster failed.")

    before = published(grade(make_folder({"ada_1_5_greet.py": "good"})).folder)
    stand_in.before_each = fail_at_cy
    outputs = grade(make_folder(CLASS))
    assert (outputs.status, published(outputs.folder)) == (2, before)
    stand_in.before_each, stand_in.answers = lambda files: None, []
    assert grade(make_folder(CLASS)).scores == {"ada": 1, "bo": 2, "cy": 3}
    assert stand_in.answers == [{"greet.py": "good good good"}]


def test_a_fault_that_happens_once_costs_no_mark(grade, make_folder, stand_in):
    check, faults = stand_in.check, [Result(id="greet", status="error", message="The engine was stopped.")]
    stand_in.check = lambda exercise, files, seed: (
        faults.pop() if files and faults else check(exercise, files, seed)
    )
    assert (grade(make_folder(CLASS)).scores, faults) == ({"ada": 1, "bo": 2, "cy": 3}, [])


def test_ctrl_c_before_any_one_write_is_mended_by_grading_again(grade, make_folder, stand_in, monkeypatch):
    grade(make_folder({"ada_1_5_greet.py": "good"}), out="start").mark_by_hand("ada,1,total,,1,")
    start = grade(make_folder({}), out="start").folder
    with (start / "marks.csv").open("a") as marks:
        marks.write("\nbo,2,greet,0.5,,")
    source, write = make_folder(CLASS), results_folder.write_atomically
    shutil.copytree(start, start.with_name("whole"))
    expected = published(grade(source, out="whole").folder)

    def interrupting(path, content):
        if next(writes) == last:
            raise KeyboardInterrupt
        write(path, content)

    monkeypatch.setattr(results_folder, "write_atomically", interrupting)
    for last in itertools.count():
        writes = itertools.count()
        shutil.copytree(start, start.with_name(str(last)))
        if grade(source, out=str(last)).status != 130:
            break
        outputs = grade(source, out=str(last))
        assert (outputs.status, published(outputs.folder)) == (0, expected)
    assert last > 10


@pytest.fixture
def own_engine(monkeypatch):
    with tempfile.TemporaryDirectory(dir="/tmp") as home:
        monkeypatch.setenv("DAGLINGS_ENGINE_HOME", home)
        yield
        engine.stop()


@pytest.mark.system
@pytest.mark.usefixtures("own_engine")
def test_ctrl_c_and_a_killed_engine_change_no_mark(grade, make_folder, course, solution, tmp_path):
    answers = [solution, solution.replace("{{ params.name }}", "world"), solution.replace("Olá", "Hi")] * 3
    source = make_folder({f"s{n}/greet.py": f"{text}# {n}\n" for n, text in enumerate(answers)})
    folder, grader = tmp_path / "results", course.exercise("greet").grader
    # One core, so that some answers are still waiting when the first has been graded.
    one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))] if shutil.which("taskset") else []
    command = [*one_core, sys.executable, "-m", "daglings", "grade", source, "--out", folder, "--seed=s"]
    command += ["--course", course.root, "--exercise=greet", "--unconfined"]

    def status_after(accident):
        def results():
            return len(list(folder.glob(".kept/" + "[0-9a-f]" * 64)))

        # The result of handing in nothing may come first.
        enough = results() + 2
        with subprocess.Popen(command) as process:
            while results() < enough and process.poll() is None:
                time.sleep(0.01)
            assert process.poll() is None
            accident(process)
        return process.returncode

    def survives_both(expected):
        before = published(folder)
        assert status_after(lambda process: process.send_signal(signal.SIGINT)) == 130
        assert published(folder) == before
        assert status_after(lambda process: os.kill(engine_pid(), signal.SIGKILL)) == 0
        assert published(folder) == expected

    clean = grade(source, "--seed=s", out="clean")
    assert list(clean.scores.values()) == [3, 2, 0] * 3
    survives_both(published(clean.folder))
    grade(source).mark_by_hand("s1,,greet,2.5,,Close", "s3,,total,,-1,Late")
    marked = grade(source)
    assert list(marked.scores.values())[:4] == [3, 2.5, 0, 2]
    grader.write_text(f"{grader.read_text()}# Edited, so that every answer is run again.\n")
    survives_both(published(folder))
