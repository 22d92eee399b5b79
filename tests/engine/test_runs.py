"""What a record says about DAGs that behave."""

import json

import pytest

from daglings import engine
from daglings.record import WORK_FOLDER, NoSuchTask, Place, Request, TextFile


def test_a_task_is_recorded_before_and_after_rendering(run_body):
    run = run_body('BashOperator(task_id="say", bash_command="echo one; echo {{ ds }} >&2")')
    say = run["say"]
    assert (run.state, say.state, say.tries, say.place) == ("success", "success", 1, Place("trial.py", 5))
    assert say.templates["bash_command"] == "echo one; echo {{ ds }} >&2"
    assert say.rendered["bash_command"] == "echo one; echo 2025-03-14 >&2"
    assert (say.output, say.result, say.log, run.log) == (["one", "2025-03-14"], "2025-03-14", [], [])


def test_every_kind_of_output_is_kept_in_order(run_body):
    run = run_body("""
        print("parsed")
        class Talk(BaseOperator):
            def execute(self, context):
                import logging
                print("print")
                self.log.info("own %s", "log")
                logging.getLogger("mine").info("logging")
                os.system("echo child")
                print("no newline", end="")
        Talk(task_id="talk")
    """)
    assert run.parse_output == ["parsed"]
    assert run["talk"].output == ["print", "own log", "logging", "child", "no newline"]


def test_independent_tasks_run_in_the_files_order(run_body):
    run = run_body('[BashOperator(task_id=name, bash_command="true") for name in "qazwsx"]')
    assert run.task_ids == list("qazwsx")


def test_a_failure_is_placed_and_stops_what_follows(run_body):
    run = run_body("""
        @task
        def divide():
            return 1 / 0
        divide() >> BashOperator(task_id="after", bash_command="true")
    """)
    assert run.states == {"divide": "failed", "after": "upstream_failed"}
    assert (run["divide"].error.type, run["divide"].error.line) == ("ZeroDivisionError", 7)


@pytest.mark.parametrize("mistake", ["{{ nope }}", "{{ ds }"])
def test_a_template_error_is_placed_at_the_templates_own_line(run_body, mistake):
    inline = run_body(
        f'COMMAND = """echo\necho\necho {mistake}"""\nBashOperator(task_id="t", bash_command=COMMAND)'
    )
    assert inline["t"].error.place == Place("trial.py", 7)
    in_file = run_body(
        'BashOperator(task_id="t", bash_command="a/b.sh")', files={"a/b.sh": f"echo\n{mistake}"}
    )
    assert in_file["t"].error.place == Place("a/b.sh", 2)


@pytest.mark.parametrize(("body", "kind"), [("pass\nnope", "NameError"), ("pass\nx = = 1", "SyntaxError")])
def test_a_file_that_does_not_parse_is_placed(run_body, body, kind):
    run = run_body(body)
    assert (run.state, run.error.type, run.error.line) == ("broken", kind, 6)


def test_an_invalid_task_param_is_the_tasks_error(run_body):
    body = """
        from airflow.sdk import Param
        BashOperator(task_id="t", bash_command="true", params={"size": Param(1, type="integer")})
    """
    task = run_body(body, conf={"size": "big"})["t"]
    assert (task.state, task.error.type) == ("failed", "ParamValidationError")


def test_mapped_tasks_have_an_instance_each(run_body):
    run = run_body("""
        @task
        def double(number):
            return (number, 2 * number)
        double.expand(number=[3, 4])
    """)
    assert [task.result for task in run.instances("double")] == [[3, 6], [4, 8]]
    with pytest.raises(NoSuchTask, match="mapped to 2"):
        run["double"]


def test_a_run_with_no_date_has_no_ds(run_body):
    run = run_body('BashOperator(task_id="t", bash_command="echo {{ ds }}")', date=None)
    assert run["t"].error.message == "'ds' is undefined"


def test_variables_and_connections_are_found_and_secrets_are_masked(run_body):
    body = """
        from airflow.sdk import Variable
        print(Variable.get("town"))
        BashOperator(task_id="t", bash_command="echo {{ var.json.size.cm }} {{ conn.db.password }}")
    """
    stored = {"variables": {"town": "Ely", "size": {"cm": 3}}, "connections": {"db": "pg://me:hunter22@host"}}
    run = run_body(body, **stored)
    assert (run.parse_output, run["t"].output) == (["Ely"], ["3 ***"])
    assert run["t"].rendered["bash_command"] == "echo 3 ***"


def test_a_secrets_file_is_served(run_body):
    file = TextFile("variables.json", json.dumps({"town": "Ely"}))
    run = run_body('BashOperator(task_id="t", bash_command="echo {{ var.value.town }}")', variables_file=file)
    assert run["t"].output == ["Ely"]


def test_the_working_folder_goes_in_and_comes_out(run_body):
    body = 'BashOperator(task_id="t", bash_command="pwd; tr a-z A-Z <in.txt >out.txt", cwd="{{ params.at }}")'
    run = run_body(body, conf={"at": WORK_FOLDER}, data={"in.txt": b"tide"})
    assert (run.text("out.txt"), run["t"].output) == ("TIDE", [WORK_FOLDER])


def test_nothing_leaks_into_the_next_run(run_body):
    body = """
        import airflow.sdk
        @task
        def look():
            seen = [os.getenv("LEAK"), getattr(airflow.sdk, "leak", None), os.listdir()]
            seen.append(airflow.sdk.Variable.get("leak", default=None))
            os.environ["LEAK"] = airflow.sdk.leak = "yes"
            airflow.sdk.Variable.set("leak", "yes")
            open("leak", "w").close()
            return seen
        look()
    """
    for _ in range(4):
        assert run_body(body)["look"].result == [None, None, [], None]


def test_no_dag_and_several_dags_are_explained(dag_file):
    def run(text, **options):
        return engine.run(Request(dag_file="f.py", files={"f.py": text}, **options))

    two = dag_file("pass") + 'other = DAG("other")'
    assert "defines no DAG" in run("x = 1").error.message
    assert "several DAGs: other, trial" in run(two).error.message
    assert run(two, dag_id="other").dag_id == "other"


def test_a_garbage_collection_does_not_end_airflows_api(run_body):
    run = run_body('import gc\n[task(task_id=name)(lambda: gc.collect())() for name in "ab"]')
    assert run.states == {"a": "success", "b": "success"}
