import pendulum
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG(
    "split_day_again",
    schedule="@daily",
    start_date=pendulum.datetime(2024, 1, 1, tz="UTC"),
    params={"folder": "/srv/gauges"},
):
    BashOperator(task_id="split", bash_command="split.sh")
