"""Fetches a fund's page, and reads the price out of one."""

import requests
from airflow.sdk import BaseHook
from bs4 import BeautifulSoup


class FundSiteHook(BaseHook):
    def __init__(self, conn_id: str = "fund_site") -> None:
        super().__init__()
        self.conn_id = conn_id

    def page(self, fund: str, day: str) -> str:
        conn = self.get_connection(self.conn_id)
        url = f"{conn.schema}://{conn.host}:{conn.port}/funds/{fund}/{day}"
        response = requests.get(url, timeout=30)
        response.raise_for_status()
        return response.text


def read_price(html: str) -> float:
    rows = BeautifulSoup(html, "html.parser").select("#facts tr")
    text = {row.th.text: row.td.text for row in rows}["Share price"]
    return float(text.removeprefix("£").replace(",", ""))
