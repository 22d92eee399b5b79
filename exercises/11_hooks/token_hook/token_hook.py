from functools import cached_property

import requests
from airflow.sdk import DAG, BaseHook, Connection, Variable, task


class FundApiHook(BaseHook):
    def __init__(self, conn_id: str = "fund_api") -> None:
        super().__init__()
        self.conn_id = conn_id

    def get(self, endpoint: str, query: dict) -> dict:
        # TODO: take the address and the token from the connection.
        response = requests.get(
            f"{Variable.get('fund_url')}/{endpoint}",
            params=query,
            headers={"Authorization": "Bearer practice-fund-token"},
            timeout=30,
        )
        response.raise_for_status()
        return response.json()


with DAG("token_hook"):

    @task
    def price(ds: str) -> float:
        return FundApiHook().get("api/funds/metals/price", {"day": ds})["price"]

    price()
