from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

# Six days back, because the run's own day is the seventh.
SUMMARISE = "echo Week from {{ macros.ds_add(ds, -6) }} to {{ ds }}"
EXPIRE = "echo Deleting before {{ macros.ds_add(ds, -params.keep_days) }}"
# Inside the braces, because the date exists only at run time.
LABEL = "echo Issue of {{ ds | replace('-', '/') }}"

with DAG("three_date_slips", params={"keep_days": 30}):
    BashOperator(task_id="summarise", bash_command=SUMMARISE)
    BashOperator(task_id="expire", bash_command=EXPIRE)
    BashOperator(task_id="label", bash_command=LABEL)
