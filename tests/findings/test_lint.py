"""What the rules find when no task is executed. The examples are model-written and model-labelled."""

import json
import textwrap

from daglings.cli import main


def bash(command, more=""):
    return f"BashOperator(task_id='a', bash_command={command!r}, {more})"


PARAM = "params={'p': Param('x', type='string'%s)}"
BRANCH = "@task.branch\ndef choose(): return %r\nwith TaskGroup('g'): b = " + bash("true") + "\nchoose() >> b"
PULL = "BashOperator(task_id='up', bash_command='echo 1') >> " + bash("echo {{ ti.xcom_pull(%s) }}")
LOAD = "@task\ndef load(execution_date, n=1): pass\n"
SENSOR = "@task.sensor\ndef wait(ds):\n    if ds: %s\nwait()"
ASSETS = "from airflow.sdk import Asset\nA = Asset('a')\nB = Asset('b')\nON = True\n"
FORK = (
    "@task.branch\ndef choose(ds):\n    return %s\n"
    "a, b, end = (BashOperator(task_id=name, bash_command='true') for name in ('a', 'b', 'end'))\n"
    "choose() >> [a, b] >> end"
)
OPERATOR = """class Mine(BaseOperator):
    def %s(self, context): %s
    def done(self, context, event): %s
Mine(task_id='a')"""
DEFER = "self.job = 1; self.defer(trigger=None, method_name=%r)"
SQL = """from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
SQLExecuteQueryOperator(task_id='a', sql=%r, parameters={'n': 'x'})"""
CALLBACK = "def tell(context):\n    %s\n" + bash("true", "on_failure_callback=tell")
MAPPED = "@task\ndef names(): %s\n@task\ndef load(name): pass\nload.expand(name=names())"


def python(parameters, body, decorator="task"):
    return f"@{decorator}\ndef work({parameters}):\n{textwrap.indent(body, '    ')}\nwork()"


def on_asset(parameters, body):
    return f"{ASSETS}with DAG('on_asset', schedule=[A]):\n{textwrap.indent(python(parameters, body), '    ')}"


def pull(upstream, arguments, top=""):
    return f"{top}\n@task\ndef up(ti): {upstream}\n@task\ndef down(ti): print(ti.xcom_pull({arguments}))\nup() >> down()"


def in_virtualenv(body):
    return "LIMIT = 1\n" + python("", body, "task.virtualenv")


def with_params(body):
    return python("params", body, "task(params={'region': 'eu'})")


# A kind, a mistake, and then code that is right although it looks alike.
CASES = [
    (
        "input-pasted-into-shell",
        bash("cat '{{ dag_run.conf.get(\"f\", 1) }}'"),
        bash("sleep {{ dag_run.conf.get('n', 1) | int }}"),
        bash("ls {{ '-l' if dag_run.conf.get('long') else '' }}"),
        bash('cat "$F"', "env={'F': \"{{ dag_run.conf['f'] }}\"}"),
    ),
    (
        "input-pasted-into-shell",
        bash("cat {{ params.p }}", PARAM % ""),
        bash("cat {{ params.p }}", PARAM % ", enum=['x']"),
        bash("cat {{ params.p }}", "params={'p': 'x'}"),
    ),
    (
        "pipeline-without-pipefail",
        bash("cat /a | wc -l"),
        bash("set -o pipefail; cat /a | wc -l"),
        bash("echo a | wc -l; ls | sort | head -1; if ls | grep a; then ls | wc || true; fi"),
    ),
    (
        "invalid-param",
        bash("true", PARAM % ", format='date'"),
        bash("true", PARAM % ", format='date-time'").replace("'x'", "'2025-03-14 06:00'"),
    ),
    ("shell-spacing", bash("day = 1; echo $day"), bash("echo = 1; IFS= read -r a; echo $a")),
    ("command-cut-in-two", bash("ls\n  -l"), bash("ls \\\n  -l"), bash("cat <<END\n-l\nEND")),
    (
        "variable-in-single-quotes",
        bash("echo '$A'", "env={'A': '1'}"),
        bash("sh -c 'echo $A'", "env={'A': '1'}"),
    ),
    ("missing-dollar", bash("echo DAY", "env={'DAY': '1'}"), bash("docker run -e DAY x", "env={'DAY': '1'}")),
    ("env-value-not-expanded", bash("true", "env={'P': '$PATH'}"), bash("true", "env={'P': '$5'}")),
    ("relative-path-in-temporary-folder", bash("python job.py"), bash("cd $HOME && python job.py")),
    ("single-braces", bash("echo {ds}"), bash("ds=1; echo ${ds}")),
    ("hyphen-in-name", bash("echo {{ var.value.a-b }}"), bash("echo {{ var.json.a-1 }}")),
    ("branch-to-unknown-task", BRANCH % "a", BRANCH % "g.a", BRANCH % "g"),
    ("pull-without-task-ids", PULL % 'key="k"', PULL % '"up"'),
    ("task-never-called", LOAD.replace("execution_date", "day"), f"{LOAD}load = load('a')"),
    (
        "airflow-2-leftover",
        f"{LOAD}load()".replace("execution_date", "execution_date=None"),
        f"{LOAD}load('a')",
        f"{LOAD}load.partial(execution_date='a').expand(n=[1])",
    ),
    ("sensor-returns-nothing", SENSOR % "print(1)", SENSOR % "raise ValueError"),
    ("sensor-always-true", SENSOR % "return Path(ds).exists", SENSOR % "return json.loads(ds).exists"),
    ("branch-to-unknown-task", FORK % "'a' if ds else 'c'", FORK % "['a', 'b'] if ds else 'a'"),
    (
        "branch-to-unknown-task",
        FORK % "'first'" + "\nBashOperator(task_id='first', bash_command='true')",
        FORK.replace("    return", "    def source(): return 'first'\n    return") % "'a'"
        + "\nBashOperator(task_id='first', bash_command='true')",
    ),
    ("join-skipped", FORK % "'a' if ds else 'b'", FORK % "'a' if ds else ds"),
    (
        "assets-joined-by-word",
        f"{ASSETS}DAG('two', schedule=[A] and [B])",
        f"{ASSETS}DAG('two', schedule=ON and A)",
    ),
    (
        "setting-ignored",
        bash("true", "outlets=['a']"),
        f"{ASSETS}def make(outlets): {bash('true', 'outlets=[*map(Asset, outlets)]')}\nmake(outlets=['a'])",
    ),
    (
        "not-in-context",
        on_asset("ds", "open(f'/data/{ds}')"),
        on_asset("ds", "print(f'for {ds}')"),
        f"{ASSETS}with DAG('own', schedule=[A]):\n    def work(ds='today'): open(f'/data/{{ds}}')\n"
        "    PythonOperator(task_id='a', python_callable=work)",
        on_asset("ds", "ds = ds or 'today'\nopen(f'/data/{ds}')"),
        python("ds", "open(f'/data/{ds}')"),
    ),
    (
        "not-in-context",
        on_asset("**context", "print(context['ds'])"),
        on_asset("**context", "if 'ds' in context: print(context['ds'])"),
        on_asset("**context", "context['ds'] = 1\nprint(context['ds'])"),
    ),
    (
        "not-in-context",
        "def work(table): pass\nPythonOperator(task_id='a', python_callable=work)",
        "def work(table, ds): pass\nPythonOperator(task_id='a', python_callable=work, op_args=[1])",
        "import functools\ndef work(n): pass\nPythonOperator(task_id='a', python_callable=functools.partial(work, 1))",
    ),
    (
        "param-not-found",
        with_params("print(params['regoin'])"),
        with_params("print(params['region'], params['regions'], params['other'])"),
    ),
    (
        "text-not-object",
        python("ds", "return ds - datetime.timedelta(1)"),
        python("ds", "ds = datetime.date.fromisoformat(ds)\nreturn ds - datetime.timedelta(1)"),
        "@task\ndef work(ds): return ds.year\nwork(datetime.date(2025, 1, 1))",
    ),
    (
        "undefined-python-name",
        python("", "return requests.codes"),
        python("", "rows: Frame = __file__\ntry: unicode\nexcept NameError as error: print(error)"),
    ),
    ("context-name-in-python", python("", "return ds"), python("ds", "return ds")),
    (
        "name-not-in-subprocess",
        in_virtualenv("return LIMIT"),
        in_virtualenv("import json\nreturn json.dumps([os.name, virtualenv_string_args])"),
    ),
    (
        "jinja-in-python",
        "NAME = '/data/{{ ds }}'\n" + python("", "open(NAME)"),
        python("", "import jinja2\nprint(jinja2.Template('{{ ds }}').render(ds=1))"),
    ),
    (
        "braces-eaten",
        python("ti", "return f'echo {ti} {{ ds }}'", "task.bash"),
        python("ti", "return f'echo {ti} {{{{ ds }}}} ${{ds}}'", "task.bash"),
    ),
    (
        "database-used-in-task",
        python("", "from airflow.settings import Session\nSession()"),
        python("", "from requests import Session\nSession()"),
    ),
    (
        "airflow-2-leftover",
        CALLBACK % "print(context.get('execution_date'))",
        CALLBACK % "day = context.get('execution_date')\n    print(day or context['logical_date'])",
    ),
    ("airflow-2-leftover", python("", "Variable.get('a', default_var=1)"), python("", "dict(default_var=1)")),
    ("cannot-map", MAPPED % "print([1])", MAPPED % "return [1]"),
    ("cannot-map", MAPPED % "return 'a,b'", MAPPED % "return 'a,b'.split(',')"),
    (
        "multiple-outputs-needs-dict",
        python("", "return 1, 2", "task(multiple_outputs=True)"),
        python("", "return 1, 2"),
    ),
    (
        "nothing-pushed",
        pull("print(1)", "'up'"),
        pull("push(ti)", "'up'", "def push(ti): ti.xcom_push('return_value', 1)"),
    ),
    (
        "key-never-pushed",
        pull("ti.xcom_push('row_count', 1)", "'up', key='rowcount'"),
        pull("ti.xcom_push('row_count', 1); ti.xcom_push(ti.run_id, 1)", "'up', key='rowcount'"),
    ),
    ("pull-from-unknown-task", pull("return 1", "'upp'"), pull("return 1", "'upp', dag_id='other'")),
    ("method-missing", OPERATOR % ("run", "pass", "pass"), OPERATOR % ("execute", "pass", "pass")),
    (
        "method-missing",
        OPERATOR % ("execute", DEFER % "end", "pass"),
        OPERATOR % ("execute", DEFER % "done", "pass"),
    ),
    ("state-lost-on-deferral", OPERATOR % ("execute", DEFER % "done", "return self.job")),
    ("placeholder-in-quotes", SQL % "SELECT '%(n)s'", SQL % "SELECT %(n)s, '%s'"),
    ("wrong-type", bash(("ls",)), bash("ls")),
    ("wrong-type", bash("ls", "env={'N': 1}"), bash("ls", "env={'N': '1'}")),
]


def test_lint_finds_each_mistake_and_passes_its_good_twins(header, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "job.py").write_text("")
    (tmp_path / "never.py").write_text("from airflow.sdk import dag\n@dag\ndef never(): pass\n")
    expected = {("never.py", "dag-never-called")}
    for number, (kind, *bodies) in enumerate(CASES):
        expected.add((f"d{number}_0.py", kind))
        for index, body in enumerate(bodies):
            name = f"d{number}_{index}"
            (tmp_path / f"{name}.py").write_text(
                f"{header}with DAG('{name}'):\n{textwrap.indent(body, '    ')}\n"
            )
    main(["lint", "--json"])
    found = json.loads(capfd.readouterr().out)["findings"]
    assert {(one["file"], one["kind"]) for one in found if one["kind"] != "duplicate-dag-id"} == expected
