from airflow.sdk import BaseOperator, Context
from scraper import FundScraper


class FundScrapeOperator(BaseOperator):
    """Returns the facts on a fund's page: {"price": ..., "holdings": ...}."""

    template_fields = ("url",)

    def __init__(self, *, url: str, **kwargs) -> None:
        super().__init__(**kwargs)
        self.url = url

    def execute(self, context: Context) -> dict:
        return FundScraper(self.url).scrape()
