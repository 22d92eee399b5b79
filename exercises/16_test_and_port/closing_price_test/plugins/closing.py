from typing import Any

import requests
from airflow.sdk import BaseHook, BaseOperator, Context


class PriceHook(BaseHook):
    def __init__(self, conn_id: str) -> None:
        super().__init__()
        self.conn_id = conn_id

    def get_price(self, day: str) -> float:
        host = self.get_connection(self.conn_id).host
        try:
            response = requests.get(f"https://{host}/prices/{day}", timeout=30)
        except requests.ConnectionError as error:
            raise ConnectionError(f"{host} is not answering") from error
        response.raise_for_status()
        return response.json()["price"]


class ClosingPriceOperator(BaseOperator):
    """Returns the fund's price on a day, and refuses one that cannot be right."""

    template_fields = ("day",)

    def __init__(self, *, day: str, conn_id: str = "fund_api", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.day = day
        self.conn_id = conn_id

    def execute(self, context: Context) -> float:
        price = PriceHook(self.conn_id).get_price(self.day)
        if price <= 0:
            raise ValueError(f"{price} is not a believable price")
        return price
