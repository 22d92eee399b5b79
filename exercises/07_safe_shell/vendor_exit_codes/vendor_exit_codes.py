from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("vendor_exit_codes"):
    validate = BashOperator(
        task_id="validate",
        bash_command="validate.sh",
    )
    load = BashOperator(task_id="load", bash_command="echo Loading")
    validate >> load
