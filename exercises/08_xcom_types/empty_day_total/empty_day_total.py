import inbox
from airflow.sdk import DAG, task

with DAG("empty_day_total"):

    @task
    def list_files():
        return inbox.waiting()

    @task
    def read(name):
        return inbox.count_rows(name)

    @task
    def total(counts):
        return sum(counts)

    total(read.expand(name=list_files()))
