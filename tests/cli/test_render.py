import json
import os
import socket
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from daglings.lint.batches import batches
from daglings.lint.ignoring import OWN_KINDS
from daglings.testing import DagTester

HEADER = """\
import datetime, json, os
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, Asset, BaseOperator, CronDataIntervalTimetable, Param, Variable, task, task_group
"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "dags").mkdir()

    def write(body, args="", name="one"):
        path = tmp_path / f"dags/{name}.py"
        path.write_text(
            f"{HEADER}with DAG('{name}', {args}):\n{textwrap.indent(textwrap.dedent(body), '    ')}\n"
        )
        return path

    return write


@pytest.fixture
def render(daglings):
    def render(path, *options):
        status, out, _ = daglings("render", path, "--json", *options)
        result = json.loads(out)
        assert result["finding_faults"] == []
        return status, result, [task for dag in result["dags"] for task in dag["tasks"]]

    return render


def bash(*commands):
    return "\n".join(
        f"BashOperator(task_id='t{index}', bash_command={command!r})"
        for index, command in enumerate(commands)
    )


def test_a_placeholder_survives_what_templates_do_and_causes_no_finding(write, render):
    expected = {
        "{{ ti.xcom_pull(task_ids='up')['rows'][0].title }}": "«xcom up.rows[0].title»",
        "{{ ti.xcom_pull(task_ids='up', key='n') | int + 1 }}": "«xcom up:n int + 1»",
        "{% for a, b in var.json.pairs %}{{ b }}{% endfor %}": "«variable pairs[0][1]»",
        "{{ macros.ds_add(var.value.day, 1) }}": "«variable day ds_add»",
        "{{ {'a': 1}[var.value.key] }}": "«variable key looked up»",
        "{{ conn.db.extra_dejson.get('region') }}": "«connection db.extra_dejson.region»",
        "{{ var.value.get('absent', 'usual') }}": "usual",
        "{{ params.needed }} {{ dag_run.conf['file'] }}": "«param needed» «conf file»",
    }
    body = "up = task(lambda: 1, task_id='up')()\n" + bash(*expected).replace("BashOp", "up >> BashOp")
    status, result, (_, *tasks) = render(write(body, "params={'needed': Param(type='string')}"))
    assert [task["rendered"].get("bash_command") for task in tasks] == list(expected.values())
    assert [(one["kind"], one["name"]) for one in tasks[1]["assumed"]] == [("xcom", "up:n")]
    assert (status, result["findings"]) == (0, [])


def test_a_real_mistake_beside_a_placeholder_is_found(write, render):
    status, result, (task,) = render(write(bash("echo {{ var.value.x }} {{ execution_date }}")))
    assert (status, task["error"]["type"]) == (1, "UndefinedError")
    assert [(one["line"], one["severity"]) for one in result["findings"]] == [(6, "error")]


def test_a_param_with_a_faulty_schema_is_named_for_any_kind_of_task(write, render):
    body = """
        BashOperator.partial(task_id="mapped").expand(bash_command=["a"])
        task(lambda n: n, task_id="python").expand(n=[1])
    """
    status, result, tasks = render(write(body, "params={'n': Param('a', type='str')}"))
    assert (status, {task["error"]["type"] for task in tasks}) == (1, {"SchemaError"})
    assert [(one["kind"], one["line"]) for one in result["findings"]] == [("invalid-setting", 5)]


def test_a_field_that_fails_does_not_hide_the_others(write, render):
    path = write("""
        fields = {"env": {"N": "{{ 1 // (var.value.n | length is none) }}"}, "cwd": "/tmp/{{ ds }}"}
        BashOperator(task_id="plain", bash_command="echo {{ dss }}", **fields)
        BashOperator.partial(task_id="mapped", env={"A": "{{ dss }}"}, cwd="/{{ ds }}").expand(bash_command=["a"])
    """)
    status, result, (plain, mapped) = render(path, "--date", "2025-03-14")
    assert (status, plain["error"]["type"]) == (1, "UndefinedError")
    assert plain["rendered"] == {"cwd": "/tmp/2025-03-14"}
    assert plain["notes"][0].startswith("`env` could not be rendered either")
    assert mapped["rendered"] == {"bash_command": "a", "cwd": "/2025-03-14"}
    assert [(one["kind"], one["line"]) for one in result["findings"]] == [
        ("undefined-name", n) for n in (8, 9)
    ]


def test_a_field_that_needs_a_value_does_not_hide_a_mistake_in_the_next(write, render):
    path = write(
        "BashOperator(task_id='t', bash_command='{{ 1 // (var.value.n is none) }}', cwd='{{ dss }}')"
    )
    assert [one["kind"] for one in render(path)[1]["findings"]] == ["undefined-name"]


def test_a_placeholder_is_one_word_to_the_shell_rules(write, render):
    path = write(bash("echo {{ var.json.a.keys() }} {{ var.value.b }}", "echo {{ var.value.b }} ${{ ds }}"))
    assert [(one["kind"], one["line"]) for one in render(path)[1]["findings"]] == [("dollar-before-jinja", 7)]


def test_no_task_is_executed_and_mapped_ones_are_expanded(write, render, tmp_path):
    path = write(f"""
        @task
        def names(): open({str(tmp_path / "ran")!r}, "w")
        @task
        def use(name): pass
        BashOperator.partial(task_id="fixed").expand(bash_command=["echo a", "echo b"])
        BashOperator.partial(task_id="later").expand(bash_command=(found := names()))
        use.expand_kwargs(found)
    """)
    _, _, tasks = render(path, "--unconfined")
    assert [task["rendered"].get("bash_command") for task in tasks[:2]] == ["echo a", "echo b"]
    assert tasks[3]["rendered"]["bash_command"] == "«xcom names[0]»"
    assert tasks[4]["rendered"]["op_kwargs"] == {"name": "«xcom names[0].name»"}
    _, _, tasks = render(path, "--task", "later", "--xcom", 'names=["x", "y"]')
    assert [(task["rendered"]["bash_command"], task["assumed"]) for task in tasks] == [("x", []), ("y", [])]
    assert not (tmp_path / "ran").exists()


def test_one_nested_field_is_printed_whole_and_bare(write, daglings):
    path = write("""
        class Job(BaseOperator):
            template_fields = ("configuration",)
            template_fields_renderers = {"configuration.query": "sql"}
        Job(task_id="job").configuration = {"query": "select '{{ ds }}'" + ", 1" * 50_000}
    """)
    status, out, _ = daglings("render", path, "--date", "2025-03-14", "--field", "configuration.query")
    assert (status, out) == (0, "select '2025-03-14'" + ", 1" * 50_000 + "\n")


def test_a_scheduled_run_has_its_own_interval(write, render):
    schedule = (
        "schedule=CronDataIntervalTimetable('0 6 * * *', 'UTC'), start_date=datetime.datetime(2025, 1, 1)"
    )
    path = write(
        bash("{{ run_id[:6] }} {{ data_interval_start | ds }} {{ data_interval_end | ds }}"), schedule
    )
    for run_type, expected in {
        "scheduled": "schedu 2025-03-14 2025-03-15",
        "manual": "manual 2025-03-13 2025-03-14",
    }.items():
        _, _, (task,) = render(path, "--date", "2025-03-14T06:00", "--run-type", run_type)
        assert task["rendered"]["bash_command"] == expected


def test_a_setting_that_cannot_be_printed_does_not_stop_the_rendering(write, render):
    path = write("""
        class Unprintable:
            def __repr__(self): raise ValueError
        BashOperator(task_id="t", bash_command="true", executor_config={"x": Unprintable()})
    """)
    assert render(path)[2][0]["rendered"]["bash_command"] == "true"


def test_what_only_a_deployment_has_is_no_mistake(write, render):
    path = write(
        bash("{{ ti.xcom_push('k', 1) or 'true' }}", "made_later.sh"), "template_searchpath='/opt/sql'"
    )
    _, result, (pushes, reads) = render(path)
    assert (pushes["rendered"]["bash_command"], reads["error"]["type"]) == ("true", "MissingValue")
    assert result["findings"] == []


def test_a_deployments_executors_and_files_are_no_mistake(write, daglings):
    write("BashOperator(task_id='t', bash_command='true', executor='CeleryExecutor')", name="executor")
    write("open('/no/such/key.pem')", name="outside")
    write("open(__file__ + '.json')", name="inside")
    report = json.loads(daglings("lint", "--json")[1])
    assert [one["file"] for one in report["findings"]] == ["dags/inside.py"]
    assert [one["file"] for one in report["unchecked"]] == ["dags/outside.py"]


def test_a_projects_own_package_and_config_folder_can_be_imported(write, render, tmp_path):
    (tmp_path / "config").mkdir()
    (tmp_path / "config/site_name.py").write_text("NAME = 'weir'")
    (tmp_path / "names.py").write_text("NAME = 'mill'")
    path = write(f"""
        import site_name
        from {tmp_path.name} import names
        BashOperator(task_id="t", bash_command=site_name.NAME + names.NAME)
    """)
    _, result, (task,) = render(path)
    assert task["rendered"]["bash_command"] == "weirmill"
    assert "a folder above the DAG folder" in result["notes"][0]


def test_a_native_template_may_give_an_undefined_value(write, render):
    path = write("task(lambda n: n, task_id='t')('{{ params.n }}')", "render_template_as_native_obj=True")
    assert render(path)[1]["finding_faults"] == []


def test_input_in_another_encoding_is_read_or_named(write, daglings, tmp_path):
    path = write(bash("true", "{{ ti.xcom_pull('t0') }}"))
    as_in_an_ascii_locale = 't0="café"'.encode().decode("ascii", errors="surrogateescape")
    options = ("--task", "t1", "--field", "bash_command", "--xcom")
    assert daglings("render", path, *options, as_in_an_ascii_locale)[1] == "café\n"
    assert "NaN is not allowed" in daglings("render", path, *options, "t0=NaN")[2]
    for encoding in ("utf-16", "utf-8-sig"):
        (tmp_path / "dags/.airflowignore").write_text("old", encoding=encoding)
        status, _, err = daglings("lint")
        assert (status, ".airflowignore" in err, "no byte order mark" in err) == (2, True, True)


@pytest.mark.parametrize("name", ["python import get_current_context", "email import EmailOperator"])
def test_an_old_name_that_still_imports_is_only_a_warning(write, render, name):
    path = write(f"from airflow.operators.{name}\nuse = {name.split()[-1]}")
    assert [(one["kind"], one["severity"]) for one in render(path)[1]["findings"]] == [
        ("deprecated-name", "warning")
    ]


def test_an_unknown_task_is_wrong_use(write, daglings):
    status, _, err = daglings("render", write(bash("true")), "--task", "t00")
    assert (status, "Did you mean t0?" in err) == (2, True)


def test_run_renders_a_skipped_branch_and_takes_given_xcoms(write, daglings):
    path = write("""
        up = task(lambda: 1 / 0, task_id="up")()
        say = BashOperator(task_id="say", bash_command="echo {{ ti.xcom_pull('up').n }}; exit 99")
        later = BashOperator(task_id="later", bash_command="echo {{ ti.xcom_pull('up').n }} {{ var.value.v }}")
        up >> say >> [later, BashOperator(task_id="broken", bash_command="echo {{ dss }}")]
    """)
    run = json.loads(daglings("run", path, "--json", "--xcom", 'up={"n": 7}')[1])
    tasks = {task["task_id"]: task for task in run["tasks"]}
    assert (tasks["say"]["output"], tasks["up"]["tries"], tasks["later"]["state"]) == (["7"], 0, "skipped")
    assert tasks["later"]["rendered"]["bash_command"] == "echo 7 «variable v»"
    assert ("undefined-name", 10) in [(one["kind"], one["line"]) for one in run["findings"]]
    run = json.loads(daglings("run", path, "--json", "--task", "say", "--xcom", 'up={"n": 8}')[1])
    assert [(task["task_id"], task["output"]) for task in run["tasks"] if task["tries"]] == [("say", ["8"])]


def test_lint_reports_each_bad_file_and_goes_on(write, daglings, tmp_path):
    write("while True: pass", name="a_hangs")
    write("os._exit(0)", name="b_exits")
    write("import airflow.providers.apache.kylin.hooks.kylin", name="c_provider")
    write(bash("echo {{ dss }}"), name="d_typo")
    write(bash("echo {{ dss }}") + "  # daglings: ignore[undefined-name]", name="e_silenced")
    (tmp_path / "dags/g_twin.py").write_text(write(bash("true"), name="f_fine").read_text())
    write("1 / 0", name="h_ignored")
    write("1 / 0", name="i_excluded")
    write("json.loads(Variable.get('settings'))", name="j_needs_a_value")
    windows = write("town = 'Zürich'", name="k_encoding")
    windows.write_text(windows.read_text(), encoding="cp1252")
    os.mkfifo(tmp_path / "dags/l_pipe.py")
    (tmp_path / "dags/.airflowignore").write_text("h_*\n")
    (tmp_path / "pyproject.toml").write_text(
        "[tool.daglings.lint]\nexclude = ['./dags/i_*']\nignore = ['lookup-at-parse-time']\ntimeout = 1\n"
    )
    status, out, _ = daglings("lint", ".", "--json")
    report = json.loads(out)
    assert [
        (one["file"], one["line"], one["kind"]) for one in report["findings"] if one["severity"] == "error"
    ] == [
        ("dags/a_hangs.py", 6, "load-error"),
        ("dags/b_exits.py", 1, "load-error"),
        ("dags/c_provider.py", 6, "missing-provider"),
        ("dags/d_typo.py", 6, "undefined-name"),
        ("dags/g_twin.py", 5, "duplicate-dag-id"),
        ("dags/k_encoding.py", 1, "unreadable-file"),
    ]
    assert report["findings"][2]["fix"].endswith("pins.txt apache-airflow-providers-apache-kylin`.")
    assert (status, report["files"]) == (1, 9)
    assert [one["file"] for one in report["unchecked"]] == ["dags/j_needs_a_value.py"]
    out = daglings("lint", "dags/d_typo.py", "--format", "github")[1].splitlines()
    assert out[0].startswith("dags/d_typo.py:6: undefined-name ")
    assert out[1].startswith("::error file=dags/d_typo.py,line=6,title=undefined-name::")


def test_lints_own_kinds_can_be_silenced_and_ignored(write, daglings, tmp_path):
    twin = write(bash("true"), name="a").read_text()
    (tmp_path / "dags/b.py").write_text(
        twin.replace("with DAG", "# daglings: ignore[duplicate-dag-id]\nwith DAG")
    )
    write("raise KeyError  # daglings: ignore[load-error]", name="c")
    write("import no_such_library", name="d")
    assert [one["kind"] for one in json.loads(daglings("lint", "--json")[1])["findings"]] == [
        "missing-module"
    ]
    assert daglings("lint", "--ignore", "missing-module")[:2] == (0, "")
    status, _, err = daglings("lint", "--ignore", "missing-modul")
    assert (status, "Did you mean missing-module?" in err) == (2, True)


def test_a_change_to_a_library_does_not_reach_another_file(write, daglings, tmp_path):
    write("BashOperator.template_ext = ()\n" + bash("made_later.sh"), name="a_changes")
    write(bash("typo.sh"), name="b_reads")
    (tmp_path / "dags/typo.sh").write_text("echo {{ dss }}")
    found = json.loads(daglings("lint", "--json")[1])["findings"]
    assert [(one["file"], one["kind"]) for one in found] == [("dags/typo.sh", "undefined-name")]


def test_a_filter_that_one_file_registers_is_missing_in_another(write, daglings):
    command = bash("echo {{ ds | shout }}")
    write(
        f"import jinja2.filters\njinja2.filters.FILTERS.update(shout=str.upper)\n{command}", name="a_changes"
    )
    write(command, name="b_reads")
    found = json.loads(daglings("lint", "--json")[1])["findings"]
    assert [one["file"] for one in found] == ["dags/b_reads.py"]


@pytest.mark.parametrize(
    ("code", "is_alone"),
    [
        ("from a import (\n    B,\n    C,\n)\nC.template_fields += ('x',)", True),
        ("import pendulum as p\nif True:\n    p.now = None", True),
        ("from a import B\nsetattr(B, 'c', 1)", True),
        ("from a import B\nB.template_fields_renderers.update(c='sql')", True),
        ("from jinja2.filters import FILTERS\nFILTERS['shout'] = str.upper", True),
        ("import jinja2\njinja2.filters.FILTERS.update(shout=str.upper)", True),
        ("from airflow.configuration import conf\nconf.set('a', 'b', 'c')", True),
        ("import warnings\nwarnings.simplefilter('error')", True),
        ("from common.tools import make", True),
        ("from shared import args\nargs['retries'] = 1\nargs.update(owner='a')", False),
        (
            "from airflow.sdk import Variable\ndef f():\n    Variable.set('a', 1)\nrows = []\nrows.append(1)",
            False,
        ),
        ("from a import B\nb = B()\nb.doc_md = 'c'\nB.c == 1", False),
        ("import os, sys\nsys.path.append('a')\nos.environ['A'] = 'b'", False),
    ],
)
def test_which_files_get_a_worker_to_themselves(code, is_alone):
    modules = {"common/tools.py": "import fixes", "fixes/__init__.py": "import a\na.b = 1"}
    assert (["one.py"] in batches({"one.py": code, "two.py": ""}, modules)) == is_alone


def test_lint_says_what_it_passed_over(write, daglings, tmp_path):
    write("1 / 0", name="old")
    (tmp_path / "dags/.airflowignore").write_text("old.py")
    status, _, err = daglings("lint")
    assert (status, "no DAG file to check" in err, ".airflowignore" in err) == (2, True, True)
    (tmp_path / "plugins").mkdir()
    (tmp_path / "plugins/house.py").write_text("import nowhere")
    status, _, err = daglings("lint", "dags/old.py", write(bash("true")))
    assert (status, "Not checked: dags/old.py." in err, "plugins/house.py" in err) == (0, True, True)


def test_the_settings_name_the_project_from_any_of_its_folders(write, daglings, tmp_path, monkeypatch):
    write(bash("a.sh"))
    (tmp_path / "dags/a.sh").write_text("{# daglings: ignore[undefined-name] #}\n{{ dss }}")
    (tmp_path / "pyproject.toml").write_text("[tool.daglings.lint]")
    (tmp_path / "docs").mkdir()
    monkeypatch.chdir("docs")
    assert daglings("lint") == (0, "", "1 file: no findings.\n")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("[tool]\ndaglings = 3", "got `int`"),
        ("[tool.daglings]\nignore = ['load-error']", "unknown field `ignore`"),
        ("[tool.daglings.lint]\ntimeout = nan", "lint.timeout"),
        ("[tool.daglings.lint]\nenv = {'A=B' = 'c'}", "lint.env"),
    ],
)
def test_a_wrong_setting_is_named(write, daglings, tmp_path, settings, words):
    (tmp_path / "pyproject.toml").write_text(settings)
    status, _, err = daglings("lint")
    assert (status, words in err) == (2, True), err


@pytest.mark.parametrize("command", ["lint", "render", "run"])
def test_a_failure_keeps_its_exit_code_when_nobody_reads_the_output(write, command):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        finished = subprocess.run([sys.executable, "-m", "daglings", command, write("1 / 0")], stdout=pipe)
    assert finished.returncode == 1


def test_the_fixture_names_an_input_of_the_wrong_type(write, tmp_path):
    with pytest.raises(pytest.fail.Exception, match=r"inputs\.variables") as refusal:
        DagTester(tmp_path).render(write("pass"), variables="variables.json")
    assert not refusal.value.pytrace


def test_each_of_lints_own_kinds_is_documented():
    page = Path(__file__).parents[2].joinpath("docs/at-work.md").read_text()
    assert [kind for kind in OWN_KINDS if f"`{kind}`" not in page] == []


@pytest.mark.skipif("sys.version_info >= (3, 12)")
def test_newer_syntax_is_named(write, render):
    _, result, _ = render(write("type Row = dict"))
    assert [(one["kind"], one["line"]) for one in result["findings"]] == [("newer-python-syntax", 6)]


def test_top_level_code_cannot_write_or_connect(write, daglings, tmp_path):
    write(f"open({str(tmp_path / 'made')!r}, 'w')", name="writes")
    with socket.create_server(("127.0.0.1", 0)) as server:
        write(f"import socket; socket.create_connection({server.getsockname()})", name="connects")
        status, out, _ = daglings("lint", "dags", "--json")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    found = [(one["kind"], one["line"]) for one in json.loads(out)["findings"]]
    assert (status, found) == (0, [("network-at-parse-time", 6), ("write-at-parse-time", 6)])
    assert not (tmp_path / "made").exists()


def test_a_project_can_opt_in_to_the_fixture(write, tmp_path):
    write(bash("echo {{ ds }} {{ var.value.place }}"))
    (tmp_path / "conftest.py").write_text("pytest_plugins = ['daglings.testing']")
    (tmp_path / "test_own.py").write_text(
        "def test_it(dag_tester):\n"
        "    given = {'date': '2025-03-14', 'variables': {'place': 'weir'}}\n"
        "    assert dag_tester.render('dags/one.py', **given)['t0'].rendered['bash_command'] == 'echo 2025-03-14 weir'\n"
        "    assert dag_tester.run('dags/one.py', **given)['t0'].output == ['2025-03-14 weir']\n"
    )
    finished = subprocess.run([sys.executable, "-m", "pytest", "-q"], capture_output=True, text=True)
    assert "1 passed" in finished.stdout, finished.stdout
