from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("worker_environment", params={"path": "/srv/inbox/gauges.csv"}):
    BashOperator(
        task_id="upload",
        bash_command='echo "Uploading $(basename "$PATH") to $UPLOAD_BUCKET"',
        env={"PATH": "{{ params.path }}"},
    )
