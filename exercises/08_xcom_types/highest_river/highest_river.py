import gauges
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, task

with DAG("highest_river"):

    @task
    def fetch():
        return gauges.read_levels()

    # TODO: find_peak and announce.

    fetch()
