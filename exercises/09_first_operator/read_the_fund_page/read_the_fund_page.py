import requests
from airflow.sdk import DAG, task
from bs4 import BeautifulSoup


class FundScraper:
    def __init__(self, url: str) -> None:
        self.url = url

    def fetch(self) -> str:
        # Good days only. The next exercise makes a fetch that is fit for the others.
        return requests.get(self.url).text

    def scrape(self) -> dict:
        soup = BeautifulSoup(self.fetch(), "html.parser")
        rows = soup.select("tr")
        value = rows[0].td.text
        return {
            "price": value[0],
            "holdings": {row.th.text: row.td.text for row in rows[3:]},
        }


with DAG("read_the_fund_page", params={"fund": "metals"}):

    @task
    def scrape(url: str):
        return FundScraper(url).scrape()

    scrape("{{ var.value.fund_url }}/funds/{{ params.fund }}/{{ ds }}")
