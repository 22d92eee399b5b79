from airflow.sdk import DAG, ObjectStoragePath, task

with DAG("blobs_of_a_month"):

    @task
    def find(url: str, month: str) -> list[str]:
        # TODO: list the month's CSV files under the URL.
        return []

    # TODO: pass the store's URL and the run's month, as templates.
    find(url="", month="")
