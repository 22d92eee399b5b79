from datetime import timedelta
from pathlib import Path

from airflow.sdk import DAG, PokeReturnValue, task


# TODO: make this a sensor.
@task
def wait(inbox: str, params: dict):
    return []


@task
def load(names: list[str]) -> None:
    print("Loading", ", ".join(names))


with DAG("full_batch", params={"expected": 2}):
    load(wait("{{ var.value.data_folder }}/inbox"))
