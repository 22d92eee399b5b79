from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG(
    "announce_file",
    params={},  # TODO: declare the param and its default.
):
    BashOperator(
        task_id="announce",
        bash_command="echo Reading gauges.csv",  # TODO: use the param.
    )
