from airflow.sdk import DAG, Context
from fund_operators import FundScrapeOperator

URL = "{{ var.value.fund_url }}/funds/metals/{{ ds }}"


class ValuationOperator(FundScrapeOperator):
    # Assigning replaces the parent's tuple, so its fields are unpacked into ours.
    template_fields = (*FundScrapeOperator.template_fields, "shares")

    def __init__(self, *, shares: float | str, **kwargs) -> None:
        super().__init__(**kwargs)
        self.shares = shares

    def execute(self, context: Context) -> float:
        facts = super().execute(context)
        return round(facts["price"] * float(self.shares), 2)


with DAG("extend_the_scraper", params={"shares": 10}):
    ValuationOperator(task_id="value", url=URL, shares="{{ params.shares }}")
