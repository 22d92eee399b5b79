"""Rebuilds the table `gauge_readings` from a prefix of CSV files in blob storage.

It needs the connection `warehouse` (DuckDB or PostgreSQL) and the variable `blob_store`, a storage URL.
Trigger it with a conf such as {"prefix": "gauges/alder_creek/2025"} to build the table from fewer files.
"""

from datetime import datetime, timedelta

from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, Param, chain
from blob_to_sql import BlobToSqlOperator

with DAG(
    "gauge_warehouse",
    doc_md=__doc__,
    default_args={"conn_id": "warehouse", "retries": 2, "retry_delay": timedelta(seconds=30)},
    # No dots, so a prefix cannot point outside the store.
    params={"prefix": Param("gauges", type="string", pattern=r"^[\w=-]+(/[\w=-]+)*/?\Z")},
    # Two runs would share one staging table.
    max_active_runs=1,
    tags=["lesson 12"],
):
    # The load's target is a staging table, so readers keep the old rows until the new ones are all in.
    drop = SQLExecuteQueryOperator(task_id="drop", sql="DROP TABLE IF EXISTS gauge_readings_staging")
    create = SQLExecuteQueryOperator(task_id="create", sql="sql/gauges/create_staging.sql")
    load = BlobToSqlOperator(
        task_id="load",
        source="{{ var.value.blob_store.rstrip('/') }}/{{ params.prefix }}",
        table="gauge_readings_staging",
        columns={"site": str, "measured_at": datetime, "level_m": float, "flow_m3s": float},
    )
    publish = SQLExecuteQueryOperator(task_id="publish", sql="sql/gauges/publish.sql")
    count = SQLExecuteQueryOperator(task_id="count", sql="SELECT count(*) FROM gauge_readings")
    report = BashOperator(
        task_id="report",
        bash_command='echo "gauge_readings has $ROWS rows"',
        # A query's result is a list of rows: take the first cell of the first.
        env={"ROWS": "{{ ti.xcom_pull(task_ids='count')[0][0] }}"},
    )

    chain(drop, create, load, publish, count, report)
