from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG
from inbox import FILES

with DAG("task_per_file"):
    done = BashOperator(task_id="done", bash_command="echo All read")

    # TODO: a reader for each name in FILES.
