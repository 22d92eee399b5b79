"""Run a DAG file on real Airflow and return a plain record of what happened."""

from daglings.engine.client import is_running, stop, warm_up
from daglings.engine.runs import RunJob, run

__all__ = ["RunJob", "is_running", "run", "stop", "warm_up"]
