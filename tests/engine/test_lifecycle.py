"""The daemon's life, on engines of the tests' own."""

import contextlib
import json
import shutil
import stat
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest

from daglings import engine, grading
from daglings.course import Exercise
from daglings.engine import client, home, rendering, standby
from daglings.engine.templates import Template, render
from daglings.errors import EngineError
from daglings.record import Inputs, Request

ECHO = 'BashOperator(task_id="t", bash_command="echo ${AIRFLOW_VAR_X:-unset} ${MY_TOKEN:-unset} {{ ds }}")'


@pytest.fixture
def own_engine(monkeypatch):
    folder = Path(tempfile.mkdtemp(dir="/tmp"))
    monkeypatch.setenv("DAGLINGS_ENGINE_HOME", str(folder))
    yield folder
    folder.chmod(0o700)
    engine.stop()
    shutil.rmtree(folder)


def engine_processes():
    daemon = psutil.Process(client.engine_pid())
    return [daemon, *daemon.children(recursive=True)]


def all_ended(processes):
    _, alive = psutil.wait_procs(processes, timeout=20)
    return all(process.status() == psutil.STATUS_ZOMBIE for process in alive)


def test_it_starts_on_demand_survives_a_kill_and_stops(own_engine, run_body, monkeypatch, tmp_path):
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path))
    monkeypatch.setenv("AIRFLOW__DATABASE__SQL_ALCHEMY_CONN", f"sqlite:///{tmp_path}/mine.db")
    monkeypatch.setenv("AIRFLOW_VAR_X", "mine")
    monkeypatch.setenv("MY_TOKEN", "mine")
    assert not engine.is_running()
    assert run_body(ECHO)["t"].output == ["unset unset 2025-03-14"]
    assert list(tmp_path.iterdir()) == []
    assert stat.S_IMODE(home.socket_path().stat().st_mode) & 0o077 == 0

    first = engine_processes()
    first[0].kill()
    assert all_ended(first)
    assert run_body(ECHO).state == "success"

    second = engine_processes()
    assert engine.stop()
    assert all_ended(second)
    assert not list(home.engine_home().glob("scratch-*"))


@pytest.mark.parametrize(
    ("confined", "ending", "starts", "problem"),
    [
        (False, "kill", 1, "killed during this run"),
        (True, "kill", 2, None),
        (False, "stop", 1, "was stopped"),
        (True, "stop", 1, "was stopped"),
    ],
)
def test_only_a_confined_run_is_repeated_and_none_after_stop(
    own_engine, dag_file, confined, ending, starts, problem
):
    text = dag_file('BashOperator(task_id="t", bash_command="sleep 2")')
    job = engine.RunJob(Request(dag_file="f.py", files={"f.py": text}, confined=confined))
    started = []

    def end_the_engine_once(event):
        if event.get("state") == "running":
            started.append(event)
            if len(started) == 1:
                engine.stop() if ending == "stop" else engine_processes()[0].kill()

    if problem:
        with pytest.raises(EngineError, match=problem):
            job.result(end_the_engine_once)
    else:
        assert job.result(end_the_engine_once).state == "success"
    assert len(started) == starts
    assert engine.is_running() == (problem is None)


@pytest.mark.skipif(not psutil.LINUX, reason="There is no fork server elsewhere")
def test_a_confined_run_is_not_blamed_for_a_killed_worker_or_fork_server(own_engine, dag_file):
    text = dag_file('BashOperator(task_id="t", bash_command="sleep 1")')
    for generation in (2, 1):
        started = []

        def kill_once(event, started=started, generation=generation):
            if event.get("state") == "running":
                started.append(event)
                daemon, *others = engine_processes()
                for process in others if len(started) == 1 else []:
                    with contextlib.suppress(psutil.NoSuchProcess):
                        if process.parents()[generation - 1] == daemon:
                            process.kill()

        job = engine.RunJob(Request(dag_file="f.py", files={"f.py": text}, confined=True))
        assert (job.result(kill_once).state, len(started)) == ("success", 2)


def test_two_installations_that_share_a_home_each_get_an_engine(own_engine, monkeypatch):
    engine.warm_up(grading.PYTEST_WORKER)
    first = client.engine_pid()
    with monkeypatch.context() as other:
        other.setattr(sys, "prefix", "/another/venv")
        assert not engine.is_running()
        engine.warm_up(grading.PYTEST_WORKER)
        assert client.engine_pid() != first
        assert engine.stop()
    assert client.engine_pid() == first


def test_a_home_too_long_for_a_socket_is_refused(own_engine, monkeypatch):
    with monkeypatch.context() as longer, pytest.raises(EngineError, match="too long"):
        longer.setenv("DAGLINGS_ENGINE_HOME", str(own_engine / ("x" * 90)))
        engine.warm_up()


def test_fresh_processes_do_the_same(own_engine, run_body, monkeypatch):
    monkeypatch.setenv("DAGLINGS_ENGINE_MODE", "fresh")
    body = "print(os.getppid())\n" + ECHO
    runs = [run_body(body), run_body(body)]
    assert [run["t"].output for run in runs] == [["unset unset 2025-03-14"]] * 2
    assert runs[1].parse_output == [str(client.engine_pid())]


def test_a_cold_render_builds_the_api_only_for_a_template_that_needs_it(own_engine, dag_file):
    body = """
        has_api = lambda context, jinja_env: str("daglings.engine.airflow.api" in sys.modules)
        for name, command in {
            "stored": "{{ var.value.place }} {{ conn.db.schema }} {{ conn.db.password }} {{ var.value.other }}",
            "before": has_api,
            "asks": "{{ ti.get_dr_count('trial') }}",
            "after": has_api,
        }.items():
            BashOperator(task_id=name, bash_command=command)
    """
    inputs = Inputs(variables={"place": "weir"}, connections={"db": "generic://me:quince-jam@host/rivers"})
    request = Request(dag_file="a.py", files={"a.py": dag_file(body)}, inputs=inputs, confined=True)
    commands = [task.rendered.get("bash_command") for task in rendering.render(request).tasks]
    assert commands == ["weir rivers *** «variable other»", "False", "0", "True"]


@pytest.mark.system
def test_without_forks_every_run_of_a_check_finds_a_worker_that_has_already_started(own_engine, monkeypatch):
    monkeypatch.setenv("DAGLINGS_ENGINE_MODE", "fresh")
    request = Request(dag_file="f.py", files={"f.py": "import os\nprint(os.getpid())"}, parse_only=True)
    engine.warm_up()
    while len(started := engine_processes()[1:]) < 6:
        time.sleep(0.2)
    jobs = [engine.RunJob(request) for _ in range(5)]
    workers = {int(job.result().parse_output[0]) for job in jobs}
    assert len(workers) == 5
    assert workers <= {process.pid for process in started}


def test_it_exits_when_idle(own_engine, monkeypatch):
    monkeypatch.setenv("DAGLINGS_ENGINE_IDLE", "3")
    engine.warm_up()
    assert all_ended(engine_processes())
    assert not engine.is_running()


@pytest.fixture
def package(own_engine, tmp_path, monkeypatch):
    """A copy of the package stands in for an installation that can be changed."""
    package = shutil.copytree(home.PACKAGE, tmp_path / "daglings")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(client, "_INHERITED", ("PATH", "PYTHONPATH"))
    return package


def test_an_upgrade_replaces_it(package):
    engine.warm_up()
    before = engine_processes()
    standby.end_idle_runs()
    (package / "record.py").touch()
    # The question is sent to the old engine, and must reach the new one.
    assert render(Template(text="{{ 6 * 7 }}")).value == "42"
    assert client.engine_pid() not in (None, before[0].pid)
    assert all_ended(before)


def test_a_check_goes_on_through_an_upgrade_and_leaves_the_new_engine_running(package, tmp_path):
    exercise, upgraded = Exercise("answer", "1_a", tmp_path / "course"), package / "upgraded"
    exercise.grader.parent.mkdir(parents=True)
    exercise.grader.write_text(f"""
import os, time
from daglings import engine

def test_it():
    if not os.path.exists({str(upgraded)!r}):
        open({str(upgraded)!r}, "w").close()
    # Longer than a busy engine goes without looking.
    time.sleep(1.1)
    engine.warm_up("daglings.grading.worker")
""")
    order = grading.GraderRequest(grader=str(exercise.grader), files={"answer.py": ""}, stop_early=True)
    reply = client.Job(grading.PYTEST_WORKER, order, timeout=60, repeatable=True).wait()
    assert json.loads(reply.result)["result"]["status"] == "passed"
    # Had the grader's worker started it, it would be a descendant of the old engine, and end with it.
    time.sleep(2)
    assert engine.is_running()


def test_a_folder_that_others_can_open_is_refused(own_engine):
    own_engine.chmod(0o755)
    with pytest.raises(EngineError, match="only you can open"):
        engine.warm_up()
