from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("export_name_macro", params={"dataset": "Gauges"}):
    BashOperator(task_id="export", bash_command="export.sh")
