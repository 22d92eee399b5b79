from datetime import UTC, datetime

import warehouse
from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.operators.dummy import DummyOperator
from airflow.operators.python import PythonOperator

EXPORT = """
echo "Exporting {{ execution_date | ds }} to {{ next_ds }}: $ROWS rows"
"""


def count_rows(**context):
    context["ti"].xcom_push(key="rows", value=warehouse.count_rows())


with DAG(
    "port_daily_export",
    schedule_interval="0 0 * * *",
    start_date=datetime(2025, 1, 1, tzinfo=UTC),
):
    start = DummyOperator(task_id="start")
    count = PythonOperator(
        task_id="count",
        python_callable=count_rows,
        provide_context=True,
    )
    export = BashOperator(
        task_id="export",
        bash_command=EXPORT,
        env={"ROWS": "{{ ti.xcom_pull(key='rows') }}"},
        append_env=True,
    )
    start >> count >> export
