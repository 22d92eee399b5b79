from airflow.sdk import DAG, task

with DAG("count_any_delivery", params={"filename": "gauges.csv"}):

    @task.bash
    def count(params):
        return "echo TODO"

    count()
