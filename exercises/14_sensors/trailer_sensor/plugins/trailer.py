from pathlib import Path

from airflow.sdk import BaseSensorOperator, Context, PokeReturnValue
from airflow.sdk.exceptions import AirflowFailException


class TrailerSensor(BaseSensorOperator):
    """Waits for a file to end in a trailer, and returns its count of lines."""

    # TODO
