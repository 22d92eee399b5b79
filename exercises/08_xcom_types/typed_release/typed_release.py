from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG
from publishing import publish

with DAG(
    "typed_release",
    params={"files": ["gauges.csv", "tides.csv"], "copies": 2, "version": "1.9"},
):
    published = publish(
        files="{{ params.files }}",
        copies="{{ params.copies }}",
        version="{{ params.version }}",
    )
    announce = BashOperator(
        task_id="announce",
        bash_command='echo "Released on $DAY"',
        env={"DAY": "{{ ds_nodash }}"},
        append_env=True,
    )
    published >> announce
