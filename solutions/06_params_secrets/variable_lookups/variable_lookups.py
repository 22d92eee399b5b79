from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("variable_lookups"):
    BashOperator(task_id="show", bash_command="settings.sh")
