from datetime import timedelta

from airflow.sdk import DAG
from size import SizeSensor

with DAG("deferred_size"):
    SizeSensor(
        task_id="wait",
        path="{{ var.value.data_folder }}/inbox/prices.csv",
        min_bytes=100,
        poke_interval=timedelta(minutes=10),
        timeout=timedelta(hours=1),
    )
