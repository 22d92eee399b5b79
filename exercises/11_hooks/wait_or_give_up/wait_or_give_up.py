import time

import requests
from airflow.sdk import DAG, BaseHook, task
from airflow.sdk.exceptions import AirflowFailException


class FundApiHook(BaseHook):
    def __init__(self, conn_id: str = "fund_api") -> None:
        super().__init__()
        self.conn_id = conn_id

    def get(self, endpoint: str, query: dict) -> dict:
        response = self._send(endpoint, query)
        # TODO: pause when the server is busy, and give up when the request is wrong.
        response.raise_for_status()
        return response.json()

    def _send(self, endpoint: str, query: dict) -> requests.Response:
        conn = self.get_connection(self.conn_id)
        return requests.get(
            f"{conn.schema}://{conn.host}:{conn.port}/{endpoint}",
            params=query,
            headers={"Authorization": f"Bearer {conn.password}"},
            timeout=30,
        )


with DAG("wait_or_give_up"):

    @task(retries=1)
    def price(ds: str) -> float:
        return FundApiHook().get("api/funds/metals/price", {"day": ds})["price"]

    price()
