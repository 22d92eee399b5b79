import requests
from airflow.sdk import DAG, task


def fetch(url: str, timeout: float) -> str:
    # Without a timeout, requests waits for ever. Its errors are left for Airflow to see.
    response = requests.get(url, timeout=timeout)
    # An error page is still a page. Only an exception makes the task fail.
    response.raise_for_status()
    return response.text


with DAG("honest_fetch", params={"timeout": 30}):

    @task
    def download(url: str, params: dict) -> str:
        return fetch(url, params["timeout"])

    download("{{ var.value.fund_url }}/funds/metals/{{ ds }}")
