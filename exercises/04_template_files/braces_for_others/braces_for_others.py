from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG(
    "braces_for_others",
    params={"files": ["gauges.csv", "tides.csv"], "team": "data"},
):
    BashOperator(task_id="status", bash_command="status.sh")
