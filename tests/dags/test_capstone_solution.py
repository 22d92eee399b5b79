"""What the capstone's solution promises, beyond what its grader asks for."""

from daglings import engine
from daglings.course import Course
from daglings.course.practice import with_services
from daglings.record import Inputs, Request

COURSE = Course.bundled()
# This leaves the XComs as they are after someone has cleared only `select`, and it has read other rows.
REPLACE_THE_ROWS = """
from airflow.sdk.execution_time.xcom import XCom

def replace_the_rows(context):
    XCom.set("return_value", [["Lead", 1.0]], dag_id="capstone", task_id="select", run_id=context["run_id"])
    print(context["ti"].xcom_pull(task_ids="select"))

approve.on_success_callback = [replace_the_rows]
"""


def test_rows_that_change_after_the_approval_are_not_published():
    files = COURSE.exercise("capstone").solution()
    files["capstone.py"] += REPLACE_THE_ROWS
    inputs = Inputs(
        services={"fund": {"funds": {"metals": {"holdings": {"Tin": 7, "Copper": 1200.5}}}}},
        answers={"approve": {"choose": "Approve"}},
    )
    dags = COURSE.root / "dags"
    files |= {str(path.relative_to(dags)): path.read_text("utf-8") for path in dags.glob("plugins/*/*.py")}
    run = engine.run(Request(dag_file="capstone.py", files=files, inputs=with_services(inputs)))
    assert run.state == "success", run.error
    assert [callback.output for callback in run["approve"].callbacks] == [["[['Lead', 1.0]]"]]
    assert run.text("published/metals-2025-03-14.txt") == "Copper: 1200.5\nTin: 7.0\n"
