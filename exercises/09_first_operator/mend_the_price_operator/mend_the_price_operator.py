from airflow.sdk import DAG, BaseOperator, Context, Variable
from scraper import FundScraper


class FundPriceOperator(BaseOperator):
    def __init__(self, fund: str) -> None:
        self.fund = fund

    def execute(self) -> float:
        url = f"{Variable.get('fund_url')}/funds/{self.fund}/2025-03-14"
        return FundScraper(url).scrape()["price"]


with DAG("mend_the_price_operator"):
    FundPriceOperator(fund="metals")
