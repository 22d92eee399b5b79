from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("note_as_text", params={"note": "All in order"}):
    BashOperator(
        task_id="log_note",
        bash_command="echo Note: {{ params.note }}",
    )
