from datetime import timedelta

from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.sensors.filesystem import FileSensor
from airflow.sdk import DAG

WAITING = {
    "fs_conn_id": "deliveries",
    "poke_interval": timedelta(minutes=10),
    # Four tries of half an hour each.
    "timeout": timedelta(minutes=30),
    "retries": 3,
    "soft_fail": True,
}

with DAG("optional_tides"):
    gauges = FileSensor(task_id="wait_gauges", filepath="gauges.csv", **WAITING)
    tides = FileSensor(task_id="wait_tides", filepath="tides.csv", **WAITING)
    report = BashOperator(
        task_id="report",
        bash_command="echo Reporting on inbox/*",
        cwd="{{ var.value.data_folder }}",
    )

    [gauges, tides] >> report
