from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG
from settings import INBOX

with DAG("whose_braces", params={"filename": "gauges.csv"}):
    BashOperator(
        task_id="read",
        bash_command=f"echo Reading {INBOX}/{{ params.filename }}",
    )
