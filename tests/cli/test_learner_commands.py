import json
import subprocess
import sys

import pytest

from daglings.course import Course

FILE_READER = Course.bundled().root / "dags/file_reader.py"


def solve(workspace, name, encoding="utf-8"):
    exercise = workspace.course.exercise(name)
    text = exercise.solution()[exercise.main_file] + "# café\n"
    (workspace.folder(exercise) / exercise.main_file).write_text(text, encoding=encoding, newline="\r\n")


def test_from_not_started_to_passed(workspace, daglings):
    def status():
        return {row["id"]: row["status"] for row in json.loads(daglings("list", "--json")[1])}[
            "announce_file"
        ]

    code, out, _ = daglings("check", "announce_file", "--json")
    assert (code, json.loads(out)[0]["status"], status()) == (1, "not_started", "not_started")
    assert "Hint 1 of 3" in daglings("hint", "announce_file")[1]
    assert "Hint 2 of 3" in daglings("hint", "announce_file")[1]
    solve(workspace, "announce_file", encoding="utf-16")
    code, out, _ = daglings("check", "announce_file")
    assert (code, out.splitlines()[0], status()) == (
        0,
        "✓ announce_file · passed · 3 of 3 checks pass",
        "passed",
    )
    assert "backups" in daglings("reset", "announce_file")[1]
    assert status() == "not_started"


def test_checking_a_lesson(workspace, daglings):
    solve(workspace, "first_task")
    (workspace.root / "exercises/01_first_dag/morning_order/morning_order.py").unlink()
    code, out, _ = daglings("check", "1", "--json")
    assert (code, [row["status"] for row in json.loads(out)]) == (
        1,
        ["passed", "missing", "not_started", "not_started"],
    )
    code, out, err = daglings("check", "anounce_file")
    assert (code, out, "Did you mean announce_file?" in err) == (2, "", True)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["chek"], "Did you mean check?"),
        (["run", "nothing.py"], "Cannot read"),
        (["run", "a.py", "--conf", "{a: 1}"], "double quotes"),
        (["run", "a.py", "--date", "soon"], "year first"),
        (["run", "a.py", "--pools", "pools.json"], "--pools @pools.json"),
        (["run", "a.py", "--conf", r'{"a": "\ud800"}'], "not valid UTF-8"),
        (["render", "a.py", "--env", "A=\udce9"], "not valid UTF-8"),
    ],
)
def test_wrong_use(tmp_path, monkeypatch, daglings, arguments, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.py").touch()
    code, out, err = daglings(*arguments)
    assert (code, out) == (2, "")
    assert words in err


def test_outside_a_workspace(tmp_path, monkeypatch, daglings):
    monkeypatch.chdir(tmp_path)
    assert "daglings lab" in daglings("list")[2]


def test_run_uses_the_files_beside_a_dag_and_leaves_them_alone(tmp_path, daglings, dag_file):
    body = 'from helper import WORD\nBashOperator(task_id="t", bash_command="t.sh", params={"word": WORD})'
    files = {
        "my dag.py": dag_file(body),
        "other_dag.py": "raise SystemExit  # airflow DAG",
        "helper.py": "WORD = 'hi'",
        "t.sh": "echo {{ params.word }} {{ ds }} {{ params.n }} {{ var.value.town }}",
        "Vars.YAML": "\ufefftown: Ely\r\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    options = ["--date", "2024-02-29", "--conf", '{"n": 2}', "--variables", tmp_path / "Vars.YAML", "--json"]
    code, out, _ = daglings("run", tmp_path / "my dag.py", *options)
    assert (code, json.loads(out)["tasks"][0]["output"]) == (0, ["hi 2024-02-29 2 Ely"])
    assert {path.name for path in tmp_path.iterdir()} == set(files)


@pytest.mark.parametrize(
    ("conf", "code"), [({"extras": ["late.csv"]}, 0), ({"extras": ["a; b"]}, 1), ({"regular_file": "x"}, 1)]
)
def test_the_file_reader_guards_its_params(daglings, conf, code):
    status, out, _ = daglings("run", FILE_READER, "--conf", json.dumps(conf))
    assert (status, "Extra files read: 1" in out) == (code, not code)


def test_doctor(workspace, daglings):
    code, out, _ = daglings("doctor")
    assert (code, "✗" in out, "passed the solution" in out) == (0, False, True)


def test_watch_checks_a_save(workspace):
    with subprocess.Popen(
        [sys.executable, "-m", "daglings", "watch"], stdout=subprocess.PIPE, text=True
    ) as watch:
        try:
            assert "Watching" in watch.stdout.readline()
            solve(workspace, "announce_file")
            assert next(line for line in watch.stdout if "·" in line).startswith("✓ announce_file")
        finally:
            watch.terminate()


def test_the_command_line_imports_nothing_heavy(workspace):
    commands = [["list"], ["hint", "announce_file"], ["check", "announce_file"]]
    script = f"import sys, daglings.cli; list(map(daglings.cli.main, {commands})); print(*sys.modules, file=sys.stderr)"
    imported = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stderr
    assert not {"airflow", "pytest", "jinja2", "IPython"} & set(imported.split())


@pytest.mark.parametrize(
    ("option", "name", "text"),
    [
        ("--variables", "v.json", '{"token": "hunter22",}'),
        ("--variables", "v.env", "token=hunter22\nnothing\nx=1"),
        ("--connections", "c.yaml", "db:\n\tpassword: hunter22"),
        ("--connections", "c.yaml", "db:\n  pasword: hunter22"),
    ],
)
def test_a_secrets_file_that_airflow_cannot_read_is_named(tmp_path, daglings, option, name, text):
    (tmp_path / name).write_text(text)
    code, out, _ = daglings("run", FILE_READER, option, tmp_path / name)
    assert (code, f"cannot read {name}" in out, "hunter22" in out) == (1, True, False)
