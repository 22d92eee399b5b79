import pendulum
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

# The logical date comes first, so that a run for an old day still publishes that day.
PUBLISH = """
{% set day = (dag_run.logical_date or dag_run.run_after) | ds %}
echo Publishing {{ day }}
echo Comparing with {{ macros.ds_add(day, -1) }}
"""

with DAG(
    "day_without_a_date",
    schedule="@daily",
    start_date=pendulum.datetime(2024, 1, 1, tz="UTC"),
):
    BashOperator(task_id="publish", bash_command=PUBLISH)
