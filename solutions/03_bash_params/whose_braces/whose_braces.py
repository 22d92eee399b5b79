from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG
from settings import INBOX

with DAG("whose_braces", params={"filename": "gauges.csv"}):
    BashOperator(
        task_id="read",
        # No f-string: every brace is Jinja's, and Python's value arrives as a param.
        bash_command="echo Reading {{ params.inbox }}/{{ params.filename }}",
        params={"inbox": INBOX},
    )
