import shlex

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG(
    "archive_deliveries",
    params={"files": ["gauges.csv", "tides.csv"]},
):
    BashOperator(
        task_id="archive",
        bash_command="echo TODO",
    )
