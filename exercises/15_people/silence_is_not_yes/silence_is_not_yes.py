from datetime import timedelta

from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.hitl import ApprovalOperator
from airflow.sdk import DAG

with DAG("silence_is_not_yes"):
    approve = ApprovalOperator(
        task_id="approve",
        subject="Publish the prices?",
        defaults="Approve",
        response_timeout=timedelta(minutes=30),
    )
    approve >> BashOperator(task_id="publish", bash_command="echo Published")
