from collections.abc import Iterator

from airflow.sdk import DAG, task
from api import JsonApiHook


class FundApiHook(JsonApiHook):
    def trades(self, fund: str, day: str) -> Iterator[dict]:
        page = self.get(f"api/funds/{fund}/trades", {"day": day})
        yield from page["trades"]


with DAG("every_trade"):

    @task
    def count(ds: str) -> int:
        return len(list(FundApiHook("fund_api").trades("metals", ds)))

    count()
