from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("dated_export", params={"dataset": "gauges"}):
    BashOperator(
        task_id="export",
        # bash_command is a template field and params is not, so the Jinja goes here.
        bash_command="echo Writing {{ params.dataset }}-{{ ds }}.csv",
    )
