from airflow.sdk import BaseOperator, Context, Variable
from scraper import FundScraper


class FundPriceOperator(BaseOperator):
    """Returns a fund's share price on the run's logical date."""

    def __init__(self, *, fund: str, **kwargs) -> None:
        super().__init__(**kwargs)
        self.fund = fund

    def execute(self, context: Context) -> float:
        url = f"{Variable.get('fund_url')}/funds/{self.fund}/{context['ds']}"
        return FundScraper(url).scrape()["price"]
