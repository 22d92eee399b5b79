import pendulum
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

REPORT = """
echo Weather for {{ ds }}
echo From {{ ds }}T08:00:00+00:00 to {{ macros.ds_add(ds, 1) }}T08:00:00+00:00
"""

with DAG(
    "seattle_day",
    schedule="5 20 * * *",
    start_date=pendulum.datetime(2024, 1, 1, tz="America/Los_Angeles"),
):
    BashOperator(task_id="report", bash_command=REPORT)
