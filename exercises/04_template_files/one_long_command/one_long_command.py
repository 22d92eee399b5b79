from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG(
    "one_long_command",
    params={"files": ["gauges.csv", "tides.csv"], "dry_run": False},
):
    BashOperator(task_id="upload", bash_command="upload.sh")
