from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, literal
from settings import MESSAGE

with DAG("untouched_message"):
    BashOperator(
        task_id="notify",
        bash_command='echo "Mail for $DAY"; echo "$MESSAGE"',
        # The message's braces belong to the mailing tool.
        env={"DAY": "{{ ds }}", "MESSAGE": literal(MESSAGE)},
    )
