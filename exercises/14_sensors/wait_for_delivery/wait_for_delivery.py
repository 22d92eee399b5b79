from datetime import timedelta
from pathlib import Path

from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.sensors.python import PythonSensor
from airflow.sdk import DAG

DELIVERY = "{{ var.value.data_folder }}/inbox/{{ params.filename }}"


def is_ready(path: str) -> bool:
    # TODO: is the file there, with something in it?
    return True


with DAG("wait_for_delivery", params={"filename": "gauges.csv"}):
    # TODO: the sensor.

    read = BashOperator(
        task_id="read",
        bash_command='cat "$FILE"',
        env={"FILE": DELIVERY},
        append_env=True,
    )
