from collections.abc import Iterator

from airflow.sdk import DAG, task
from api import JsonApiHook


class FundApiHook(JsonApiHook):
    def trades(self, fund: str, day: str) -> Iterator[dict]:
        query = {"day": day}
        while True:
            page = self.get(f"api/funds/{fund}/trades", query)
            yield from page["trades"]
            # Only the server knows which page is the last. Its length says nothing.
            if page["next"] is None:
                return
            query["cursor"] = page["next"]


with DAG("every_trade"):

    @task
    def count(ds: str) -> int:
        return len(list(FundApiHook("fund_api").trades("metals", ds)))

    count()
