from datetime import timedelta

from airflow.sdk import DAG
from trailer import TrailerSensor

with DAG("trailer_sensor"):
    TrailerSensor(
        task_id="wait",
        path="{{ var.value.data_folder }}/inbox/gauges.csv",
        poke_interval=timedelta(minutes=10),
        timeout=timedelta(hours=1),
    )
