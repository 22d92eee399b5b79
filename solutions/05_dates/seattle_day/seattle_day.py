import pendulum
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

# The day is added in Seattle's zone, where it may last 23 or 25 hours. UTC comes last.
REPORT = """
{% set start = logical_date.in_timezone(dag.timezone).start_of("day") %}
{% set end = start.add(days=1) %}
echo Weather for {{ start | ds }}
echo From {{ start.in_timezone("UTC") | ts }} to {{ end.in_timezone("UTC") | ts }}
"""

with DAG(
    "seattle_day",
    schedule="5 20 * * *",
    start_date=pendulum.datetime(2024, 1, 1, tz="America/Los_Angeles"),
):
    BashOperator(task_id="report", bash_command=REPORT)
