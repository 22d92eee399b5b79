from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, Param

EXPORT = """
echo "{{ params.days }} days of {{ params.dataset }}"
echo "Sites chosen: {{ params.sites | length }}"
"""

with DAG(
    "guarded_params",
    params={
        # TODO: give each of these its rules.
        "dataset": Param("gauges"),
        "days": Param(7),
        "sites": Param([]),
    },
):
    BashOperator(task_id="export", bash_command=EXPORT)
