"""Reads a fund's web page. It knows nothing of Airflow."""

import requests
from bs4 import BeautifulSoup


def to_number(text: str) -> float:
    return float(text.removeprefix("£").removesuffix(" t").replace(",", ""))


def read_table(soup: BeautifulSoup, name: str) -> dict[str, str]:
    return {row.th.text: row.td.text for row in soup.select(f"#{name} tr")}


class FundScraper:
    def __init__(self, url: str, timeout: float = 30) -> None:
        self.url = url
        self.timeout = timeout

    def fetch(self) -> str:
        response = requests.get(self.url, timeout=self.timeout)
        response.raise_for_status()
        return response.text

    def scrape(self) -> dict:
        """For example {"price": 1234.5, "holdings": {"Copper": 800.0}}."""
        soup = BeautifulSoup(self.fetch(), "html.parser")
        holdings = read_table(soup, "holdings")
        return {
            "price": to_number(read_table(soup, "facts")["Share price"]),
            "holdings": {name: to_number(text) for name, text in holdings.items()},
        }
