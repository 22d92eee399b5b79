import pendulum
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

PUBLISH = """
echo Publishing {{ ds }}
echo Comparing with {{ logical_date.subtract(days=1) | ds }}
"""

with DAG(
    "day_without_a_date",
    schedule="@daily",
    start_date=pendulum.datetime(2024, 1, 1, tz="UTC"),
):
    BashOperator(task_id="publish", bash_command=PUBLISH)
