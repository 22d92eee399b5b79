from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("worker_environment", params={"filename": "gauges.csv"}):
    BashOperator(
        task_id="upload",
        bash_command='echo "Uploading $FILE to $UPLOAD_BUCKET"',
        env={"FILE": "{{ params.filename }}"},
    )
