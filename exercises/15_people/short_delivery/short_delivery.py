from datetime import timedelta

from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.hitl import HITLBranchOperator
from airflow.sdk import DAG

with DAG("short_delivery"):
    load = BashOperator(task_id="load", bash_command="echo Loading")
    chase = BashOperator(task_id="chase", bash_command="echo Writing to the supplier")
    discard = BashOperator(task_id="discard", bash_command="echo Discarding")
    close = BashOperator(task_id="close", bash_command="echo Closing the case")

    # TODO: decide, and the dependencies.
