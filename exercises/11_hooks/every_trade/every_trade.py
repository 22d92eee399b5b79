from collections.abc import Iterator

from airflow.sdk import DAG, task
from api import JsonApiHook


class FundApiHook(JsonApiHook):
    def trades(self, fund: str, days: list[str]) -> Iterator[dict]:
        query = {}
        for day in days:
            query["day"] = day
            page = self.get(f"api/funds/{fund}/trades", query)
            yield from page["trades"]


with DAG("every_trade"):

    @task
    def count(days: list[str]) -> int:
        return len(list(FundApiHook("fund_api").trades("metals", days)))

    count(["{{ macros.ds_add(ds, -1) }}", "{{ ds }}"])
