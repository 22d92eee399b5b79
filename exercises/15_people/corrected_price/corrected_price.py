from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.hitl import HITLEntryOperator
from airflow.sdk import DAG, Param

with DAG("corrected_price"):
    # TODO: the form's fields.
    enter = HITLEntryOperator(task_id="enter", subject="What is today's price?")

    # TODO: print what was entered.
    record = BashOperator(task_id="record", bash_command="echo Price 0 from telephone")

    enter >> record
