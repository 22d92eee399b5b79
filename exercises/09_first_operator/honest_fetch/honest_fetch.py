import requests
from airflow.sdk import DAG, task


def fetch(url: str, timeout: float) -> str:
    try:
        response = requests.get(url)
    except requests.RequestException as error:
        print("Could not fetch the page:", error)
        return ""
    if response.status_code != 200:
        return response.status_code
    return response.text


with DAG("honest_fetch", params={"timeout": 30}):

    @task
    def download(url: str, params: dict) -> str:
        return fetch(url, params["timeout"])

    download("{{ var.value.fund_url }}/funds/metals/{{ ds }}")
