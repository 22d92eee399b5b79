import os
from pathlib import Path

from airflow.sdk import DAG, task

INBOX = Path("inbox")

with DAG("too_early_to_count"):

    @task
    def deliver():
        """A stand-in for the morning's delivery."""
        INBOX.mkdir(exist_ok=True)
        for name in os.environ.get("DELIVERY", "gauges.csv").split():
            (INBOX / name).touch()

    @task
    def count():
        # The body of a task is the only code that runs at run time.
        return len(list(INBOX.glob("*.csv")))

    deliver() >> count()
