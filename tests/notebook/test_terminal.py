"""`terminal` runs a real shell in a copy of the `%%dagfile project/...` cells."""

import psutil
import pytest
from IPython.core.error import UsageError

from daglings.errors import DaglingsError
from daglings.notebook import magics, terminal

FILES = {"project/dags/a.txt": "one\n"}


def test_it_returns_the_exit_code_and_both_streams():
    command = "cat dags/a.txt; echo $AIRFLOW_HOME >&2; exit 3"
    assert terminal.run_command(command, FILES) == (3, "one\n/project\n")


def test_the_users_own_airflow_settings_are_not_passed_on(monkeypatch):
    monkeypatch.setenv("AIRFLOW__DATABASE__SQL_ALCHEMY_CONN", "sqlite:///mine.db")
    assert "mine.db" not in terminal.run_command("env", FILES)[1]


def test_a_background_process_is_ended():
    pid = int(terminal.run_command("sleep 600 & echo $!", FILES)[1])
    running = [one for one in psutil.process_iter() if one.pid == pid]
    _, alive = psutil.wait_procs(running, timeout=5)
    assert [one for one in alive if one.status() != psutil.STATUS_ZOMBIE] == []


def test_a_command_that_never_ends_is_stopped(monkeypatch):
    monkeypatch.setattr(terminal, "_SECONDS", 0.2)
    with pytest.raises(DaglingsError, match="was stopped"):
        terminal.run_command("sleep 600", FILES)


def test_a_command_that_prints_for_ever_ends_and_its_output_is_cut():
    code, output = terminal.run_command("yes", FILES)
    assert code != 0
    assert output == "y\n" * 50_000 + "\n… The rest of the output is left out."


def test_it_needs_a_project(monkeypatch):
    monkeypatch.setattr(magics, "dag_files", lambda: {"plugins/a.py": ""})
    with pytest.raises(UsageError, match="no project yet"):
        terminal.terminal("ls")


@pytest.mark.system
def test_airflow_tasks_test_shows_a_failure_and_exits_with_0(dag_file):
    """Lesson 21 says so."""
    files = {"project/dags/trial.py": dag_file('task(lambda: 1 / 0, task_id="divide")()')}
    code, output = terminal.run_command("airflow tasks test trial divide 2025-03-14", files)
    assert "ZeroDivisionError" in output
    assert "Exception closing connection" not in output
    assert code == 0
