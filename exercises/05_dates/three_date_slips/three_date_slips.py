from datetime import timedelta

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

SUMMARISE = "echo Week from {{ (execution_date - timedelta(days=6)) | ds }} to {{ ds }}"
EXPIRE = "echo Deleting before {{ macros.ds_add({{ ds }}, params.keep_days) }}"
LABEL = "echo Issue of " + "{{ ds }}".replace("-", "/")

with DAG("three_date_slips", params={"keep_days": 30}):
    BashOperator(task_id="summarise", bash_command=SUMMARISE)
    BashOperator(task_id="expire", bash_command=EXPIRE)
    BashOperator(task_id="label", bash_command=LABEL)
