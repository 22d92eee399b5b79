from datetime import date, timedelta

from airflow.sdk import DAG, BaseOperator, Context, Variable
from scraper import FundScraper


class PriceChangeOperator(BaseOperator):
    template_fields = ("fund", "day")

    def __init__(self, *, fund: str, day: str, **kwargs) -> None:
        super().__init__(**kwargs)
        self.fund = fund.lower()
        self.day = day
        self.day_before = date.fromisoformat(day) - timedelta(days=1)
        self.pages = f"{Variable.get('fund_url')}/funds/{self.fund}"

    def execute(self, context: Context) -> float:
        old = FundScraper(f"{self.pages}/{self.day_before}").scrape()["price"]
        new = FundScraper(f"{self.pages}/{self.day}").scrape()["price"]
        return round(new - old, 2)


with DAG("init_only_stores", params={"fund": "Metals"}):
    PriceChangeOperator(task_id="change", fund="{{ params.fund }}", day="{{ ds }}")
