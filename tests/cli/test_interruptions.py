"""Ctrl-C and a killed engine, in the middle of a command."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time

import psutil
import pytest

from daglings import engine
from daglings.engine.client import engine_pid


@pytest.fixture
def start(tmp_path, dag_file):
    """Starts a command on a slow file and a faulty one. Returns it with the program that the slow file runs."""

    def start(*arguments, seconds):
        sleep = ["sleep", f"{seconds}.{os.getpid()}"]
        faulty = dag_file('BashOperator(task_id="t", bash_command="echo {{ dss }}")')
        (tmp_path / "faulty.py").write_text(faulty.replace("trial", "faulty"))
        (tmp_path / "slow.py").write_text(f"{faulty}import subprocess; subprocess.run({sleep})\n")
        command = subprocess.Popen(
            [sys.executable, "-m", "daglings", *arguments, "--json"],
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            # A shell starts a background job, such as these tests, with Ctrl-C ignored.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        while command.poll() is None:
            for process in psutil.process_iter(["cmdline"]):
                if process.info["cmdline"] == sleep:
                    return command, process
            time.sleep(0.1)
        pytest.fail(f"The command ended too soon: {command.communicate()}")

    return start


@pytest.mark.parametrize("arguments", [["lint"], ["render", "slow.py"], ["run", "slow.py"]], ids=" ".join)
def test_ctrl_c_prints_no_result_and_ends_the_files_programs(start, arguments):
    command, program = start(*arguments, seconds=600)
    os.killpg(command.pid, signal.SIGINT)
    out, err = command.communicate(timeout=120)
    assert (command.returncode, out, err.split()[0]) == (130, "", "Interrupted.")
    # Under the limit on importing a file, which would end the program too.
    assert psutil.wait_procs([program], timeout=20)[1] == []


@pytest.fixture(scope="module")
def engine_home():
    with tempfile.TemporaryDirectory(dir="/tmp") as home:
        yield home


@pytest.fixture
def own_engine(engine_home, monkeypatch):
    """The other tests' engine must not be ended."""
    monkeypatch.setenv("DAGLINGS_ENGINE_HOME", engine_home)
    yield
    engine.stop()


def kill_the_engine():
    os.kill(engine_pid(), signal.SIGKILL)


@pytest.mark.system
@pytest.mark.parametrize(
    ("arguments", "files"), [(["lint"], ["faulty.py", "slow.py"]), (["render", "slow.py"], ["slow.py"])]
)
def test_a_killed_engine_changes_no_finding(start, own_engine, arguments, files):
    command, _ = start(*arguments, seconds=3)
    kill_the_engine()
    findings = json.loads(command.communicate(timeout=300)[0])["findings"]
    errors = [(one["file"], one["kind"]) for one in findings if one["severity"] == "error"]
    assert (command.returncode, errors) == (1, [(file, "undefined-name") for file in files])


@pytest.mark.system
@pytest.mark.parametrize(
    ("arguments", "end", "words"),
    [
        (["run", "slow.py"], kill_the_engine, "engine was killed"),
        (["lint", "--unconfined"], kill_the_engine, "engine was killed"),
        (["lint"], engine.stop, "stop"),
    ],
    ids=["run", "unconfined", "stop"],
)
def test_work_that_is_not_started_again_gives_no_result(start, own_engine, arguments, end, words):
    command, program = start(*arguments, seconds=600)
    end()
    out, err = command.communicate(timeout=300)
    assert (command.returncode, out, words in err) == (2, "", True), err
    assert psutil.wait_procs([program], timeout=20)[1] == []
