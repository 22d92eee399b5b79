from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG
from settings import MESSAGE

with DAG("untouched_message"):
    BashOperator(
        task_id="notify",
        bash_command='echo "Mail for $DAY"; echo "$MESSAGE"',
        env={"DAY": "{{ ds }}", "MESSAGE": MESSAGE},
    )
