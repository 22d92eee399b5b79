from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG(
    "announce_file",
    # The default serves scheduled runs, which have no conf.
    params={"filename": "gauges.csv"},
):
    BashOperator(
        task_id="announce",
        bash_command="echo Reading {{ params.filename }}",
    )
