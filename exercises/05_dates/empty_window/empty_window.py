import pendulum
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

LOAD = """
echo Loading {{ data_interval_start | ts }} to {{ data_interval_end | ts }}
echo Writing prices-{{ ds }}.csv
"""

with DAG(
    "empty_window",
    schedule="0 6 * * 1-5",
    start_date=pendulum.datetime(2024, 1, 1, tz="UTC"),
):
    BashOperator(task_id="load", bash_command=LOAD)
