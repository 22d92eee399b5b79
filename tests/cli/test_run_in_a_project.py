"""`daglings run` on projects outside the course."""

import json
from pathlib import Path

import pytest

# Written by `airflow variables export` and `airflow connections export`, with Airflow 3.4.1.
EXPORTS = Path(__file__).parent / "exports"
PASSWORD = "p@ss w/ö'rd#1="

PLUGIN = """
from airflow.plugins_manager import AirflowPlugin
from airflow.listeners import hookimpl
from airflow.timetables.simple import NullTimetable

def shout(text):
    return text.upper()

class Never(NullTimetable):
    pass

class Listener:
    @hookimpl
    def on_task_instance_running(self, previous_state, task_instance):
        open("heard", "w").close()

class House(AirflowPlugin):
    name = "house"
    macros = [shout]
    timetables = [Never]
    listeners = [Listener()]
"""


@pytest.fixture
def run(tmp_path, daglings, dag_file):
    """Writes a project, runs one of its files, and returns the JSON."""

    def run(name, body, files=None, *options):
        for path, text in {name: dag_file(body), **(files or {})}.items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_text(text)
        return json.loads(daglings("run", tmp_path / name, "--json", *options)[1])

    return run


def echo(text):
    return f'BashOperator(task_id="t", bash_command="echo {text}")'


def output(record):
    assert record["state"] == "success", record
    return record["tasks"][0]["output"]


@pytest.mark.parametrize("setting", ["conn.warehouse.conn_type", "var.value.data_folder"])
def test_practice_settings_are_only_in_a_workspace(run, setting):
    body = echo("{{ " + setting + " }}")
    assert run("work/dags/a.py", body)["state"] == "failed"
    assert run("course/mine/a.py", body, {"course/exercises/course.toml": ""})["state"] == "success"


def test_a_scenario_outside_a_workspace_is_refused(tmp_path, daglings):
    (tmp_path / "a.py").touch()
    code, _, error = daglings("run", tmp_path / "a.py", "--services", '{"fund": {}}')
    assert (code, "only for files in a course workspace" in error) == (2, True)


def test_imports_start_from_the_dag_folder(run, tmp_path):
    files = {"dags/common/names.py": "NAME = 'mill'", "dags/team/sibling.py": "NAME = 'barn'"}
    record = run("dags/team/a.py", "from common.names import NAME; print(NAME)\n" + echo("1"), files)
    assert (record["parse_output"], record["notes"]) == (["mill"], [])
    body = "from sibling import NAME; print(NAME)\n" + echo("1")
    error = run("dags/team/a.py", body)["error"]
    assert (error["type"], error["file"], error["line"]) == ("ModuleNotFoundError", "team/a.py", 5)
    assert run("dags/team/a.py", body, {}, "--dags-folder", tmp_path / "dags/team")["parse_output"] == [
        "barn"
    ]


def test_a_dag_folder_that_does_not_hold_the_file_is_refused(tmp_path, daglings):
    (tmp_path / "a.py").touch()
    code, _, error = daglings("run", tmp_path / "a.py", "--dags-folder", tmp_path / "other")
    assert (code, "is not inside" in error) == (2, True)


def test_a_workspace_inside_a_folder_named_dags_keeps_its_own_folders(run):
    files = {"dags/course/exercises/course.toml": "", "dags/course/mine/plugins/tools.py": "print('once')"}
    record = run("dags/course/mine/a.py", "import tools\n" + echo("1"), files)
    assert (record["parse_output"], record["notes"]) == (["once"], [])


def test_the_root_is_importable_with_a_note_and_an_error_in_it_has_its_line(run):
    files = {"include/sums.py": "def ratio():\n    return 1 / 0\n"}
    record = run("dags/a.py", "from include.sums import ratio\ntask(ratio)()", files)
    error = record["tasks"][0]["error"]
    assert (error["file"], error["line"]) == ("../include/sums.py", 2)
    assert [note.partition(".")[0] for note in record["notes"]] == [
        "`include` was imported from the project's root"
    ]
    by_hand = "sys.path.append(os.path.dirname(__file__) + '/..')\nimport include.sums\n" + echo("1")
    assert run("dags/a.py", by_hand)["notes"] == []


@pytest.mark.parametrize(
    ("name", "library"),
    [
        ("a.py", "venv/site-packages/tool.py"),
        ("dags/a.py", "venv/site-packages/tool.py"),
        ("site-packages/tool/examples/a.py", "site-packages/tool/tool.py"),
    ],
)
def test_an_error_in_a_library_is_placed_in_the_dag(run, tmp_path, name, library):
    body = f"sys.path.append({str((tmp_path / library).parent)!r})\nimport tool"
    error = run(name, body, {library: "raise ValueError"})["error"]
    assert (error["type"], error["file"], error["line"]) == ("ValueError", "a.py", 6)


def test_a_dag_folder_may_be_a_link(run, tmp_path):
    (tmp_path / "elsewhere/repo").mkdir(parents=True)
    (tmp_path / "dags").symlink_to(tmp_path / "elsewhere/repo")
    record = run("dags/team/a.py", "import include.one\nraise ValueError", {"include/one.py": ""})
    assert (record["error"]["type"], record["error"]["file"]) == ("ValueError", "team/a.py")


def test_a_relative_searchpath_starts_from_the_root(run):
    body = """
        from airflow.sdk.definitions._internal.contextmanager import DagContext
        DagContext.get_current().template_searchpath = ["include/scripts"]
        BashOperator(task_id="t", bash_command="a.sh")
    """
    files = {"include/scripts/a.sh": "echo {% include 'b.sh' %}", "include/scripts/b.sh": "{{ 6 * 7 }}"}
    record = run("dags/team/a.py", body, files)
    assert output(record) == ["42"]
    assert ["`include/scripts` in `template_searchpath`" in note for note in record["notes"]] == [True]


def test_plugins_are_loaded_for_their_own_project_only(run):
    body = 'import house\nwith DAG("other", schedule=house.Never()):\n    ' + echo(
        "{{ macros.house.shout('hi') }}"
    )
    files = {"a/plugins/house.py": PLUGIN, "a/plugins/broken.py": "import nowhere"}
    record = run("a/dags/a.py", body, files, "--dag-id", "other")
    assert (output(record), list(record["files"])) == (["HI"], ["heard"])
    assert ["plugins/broken.py" in note and "nowhere" in note for note in record["notes"]] == [True]
    assert run("b/dags/a.py", echo("{{ macros.house.shout('hi') }}"))["state"] == "failed"


def test_an_export_of_variables_gives_the_values_that_were_stored(run):
    stored = {
        **{"town": "Zürich", "rows": "100", "flag": "true", "noted": "hello", "wrapped": '{"value": 3}'},
        **{"quoted": '"q"', "nothing": "null", "zip": "007", "lines": "a\nb", "nan": "NaN"},
    }
    body = f"""
        from airflow.sdk import Variable
        task(lambda: [Variable.get(key) for key in {list(stored)}], task_id="all")()
        {echo("{{ var.json.limits.rows + 1 }}")}
    """
    tasks = run("a.py", body, {}, "--variables", EXPORTS / "variables.json")["tasks"]
    assert (tasks[0]["xcom"]["return_value"], tasks[1]["output"]) == (list(stored.values()), ["101"])


@pytest.mark.parametrize("export", sorted(EXPORTS.glob("connections*")), ids=lambda path: path.name)
def test_each_export_of_connections_gives_the_fields_that_were_stored(run, export):
    body = """
        @task
        def fields(conn=None):
            mill = conn.mill
            return [mill.host, mill.port, mill.password[::-1], mill.extra_dejson["nested"], conn.web.host]
        fields()
    """
    task = run("a.py", body, {}, "--connections", export)["tasks"][0]
    assert task["xcom"]["return_value"] == [
        "db.example",
        5432,
        PASSWORD[::-1],
        {"n": 1},
        "https://api.example/v1",
    ]


def test_pools_can_come_from_airflows_export(run, tmp_path):
    body = 'BashOperator(task_id="t", bash_command="echo in", pool="warehouse")'
    files = {"pools.json": '{"warehouse": {"slots": 1, "description": "", "include_deferred": false}}'}
    assert output(run("a.py", body, files, "--pools", f"@{tmp_path}/pools.json")) == ["in"]
