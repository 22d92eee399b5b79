from datetime import datetime

import pytest

from daglings.record import WORK_FOLDER

DAG = "gauge_warehouse.py"
HEADER = "site,measured_at,level_m,flow_m3s\n"
OWN_STORE = {"blob_store": f"file://{WORK_FOLDER}/blobs/"}
COUNT = "SELECT count(*) FROM gauge_readings"


@pytest.fixture(scope="module")
def first(run_dag):
    return run_dag(DAG)


def test_the_first_run_needs_no_set_up(first, query):
    assert set(first.states.values()) == {"success"}
    assert first["report"].output == ["gauge_readings has 118 rows"]
    assert query(first, "SELECT site, count(*) FROM gauge_readings GROUP BY 1 ORDER BY 1") == [
        ("alder_creek", 59),
        ("willow_weir", 59),
    ]


def test_a_rerun_replaces_the_table_with_the_prefix_alone(first, run_dag, query):
    blobs = {
        "blobs/gauges/a/1.CSV": HEADER + "O'Neill's); DROP TABLE x; --,2025-01-02 06:00,1.5,\n",
        "blobs/gauges/a/notes.txt": "not a table",
        "blobs/gauges/ab/1.csv": HEADER + "other,2025-01-02 06:00,2,3\n",
    }
    data = first.files | {name: text.encode() for name, text in blobs.items()}
    run = run_dag(DAG, data=data, variables=OWN_STORE, conf={"prefix": "gauges/a"})
    assert query(run, "SELECT * FROM gauge_readings") == [
        ("O'Neill's); DROP TABLE x; --", datetime(2025, 1, 2, 6), 1.5, None)
    ]


def test_a_bad_row_after_several_batches_loses_nothing(first, run_dag, query):
    text = HEADER + "a,2025-01-02 06:00,1,2\n" * 2500 + "a,2025-01-02 06:00,high,2\n"
    run = run_dag(DAG, data=first.files | {"blobs/gauges/a.csv": text.encode()}, variables=OWN_STORE)
    assert "a.csv, line 2502: level_m is 'high'" in run["load"].error.message
    assert (run.state, run["load"].tries) == ("failed", 1)
    assert query(run, COUNT) == [(118,)]
    assert query(run, f"{COUNT}_staging") == [(0,)]


def test_an_empty_prefix_loses_nothing(first, run_dag, query):
    run = run_dag(DAG, data=first.files, conf={"prefix": "gauges/nowhere"})
    assert "No .csv file under" in run["load"].error.message
    assert query(run, COUNT) == [(118,)]


def test_a_prefix_cannot_leave_the_store(run_dag):
    run = run_dag(DAG, conf={"prefix": "../.."})
    assert run.state != "success"
    assert "warehouse.duckdb" not in run.files


def test_single_tasks_are_safe_to_repeat(first, run_dag, query):
    text = """
from datetime import datetime
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.sdk import DAG, chain
from blob_to_sql import BlobToSqlOperator

LOAD = {"source": "{{ var.value.blob_store }}/gauges", "columns": {"site": str, "measured_at": datetime}}
with DAG("trial", default_args={"conn_id": "warehouse", "trigger_rule": "all_done"}):
    chain(
        BlobToSqlOperator(task_id="again", table="main.gauge_readings", **LOAD),
        BlobToSqlOperator(task_id="odd_name", table="gauge_readings; DROP TABLE gauge_readings", **LOAD),
        SQLExecuteQueryOperator(task_id="publish_again", sql="sql/gauges/publish.sql"),
    )
"""
    run = run_dag("trial.py", text, data=first.files)
    assert run.states == {"again": "success", "odd_name": "failed", "publish_again": "failed"}
    assert "not a plain SQL name" in run["odd_name"].error.message
    assert query(run, "SELECT count(*), count(level_m) FROM gauge_readings") == [(118, 0)]


def test_the_teradata_form_is_no_import_error_without_its_driver(run_dag):
    run = run_dag("gauge_warehouse_teradata.py")
    assert "defines no DAG" in run.error.message
    assert "needs Teradata's driver" in run.parse_output[0]
