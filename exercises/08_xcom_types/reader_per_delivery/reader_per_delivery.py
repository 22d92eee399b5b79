import inbox
from airflow.sdk import DAG, task

with DAG("reader_per_delivery"):

    @task
    def list_files():
        return inbox.waiting()

    # TODO: read.

    list_files()
