from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("first_task"):
    greet = BashOperator(task_id="greet", bash_command="echo Good morning")

    # TODO: make the task show_inbox, and have it run after greet.
