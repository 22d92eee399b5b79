from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

BODY = """{
  "day": "{{ ds }}",
  "files": {{ params.files }},
  "note": "{{ params.note }}",
  "final": {{ params.final }}
}"""

with DAG(
    "json_message",
    params={"files": ["gauges.csv"], "note": None, "final": False},
):
    BashOperator(
        task_id="send",
        bash_command='echo "$BODY"',
        env={"BODY": BODY},
        append_env=True,
    )
