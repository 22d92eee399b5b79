import gauges
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, TaskGroup, task


@task
def measure(site):
    return f"{gauges.read_level(site)} m"


with DAG("grouped_reports"):
    for site in gauges.SITES:
        with TaskGroup(group_id=site):
            level = measure(site)
            report = BashOperator(
                task_id="report",
                bash_command='echo "Level: $LEVEL"',
                env={"LEVEL": "{{ ti.xcom_pull(task_ids='measure') }}"},
                append_env=True,
            )
            level >> report
