"""Reads a fund's figures out of its page and its trades. It needs no network and no Airflow."""

import re
from collections.abc import Iterable
from typing import TypedDict

from bs4 import BeautifulSoup

# Strict, so that a change of currency or of unit is an error and not a wrong number.
_AMOUNT = re.compile(r"£?(-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?)(?: t)?")


class Facts(TypedDict):
    price: float
    holdings: dict[str, float]


class Trade(TypedDict):
    id: int
    commodity: str
    tonnes: float
    """Negative for a sale."""


def to_number(text: str) -> float:
    """The number in an amount such as £1,234.50 or 12,000.5 t."""
    if not (found := _AMOUNT.fullmatch(text)):
        raise ValueError(f"{text!r} is not an amount in pounds or tonnes.")
    return float(found[1].replace(",", ""))


def read_page(html: str) -> Facts:
    """The share price and the holdings, found by their labels wherever they stand."""
    soup = BeautifulSoup(html, "html.parser")
    facts = _read_table(soup, "facts")
    if "Share price" not in facts:
        raise ValueError(f"The page has no share price. It has: {', '.join(facts)}.")
    holdings = _read_table(soup, "holdings")
    return {
        "price": to_number(facts["Share price"]),
        "holdings": {name: to_number(text) for name, text in holdings.items()},
    }


def net_tonnes(trades: Iterable[Trade]) -> dict[str, float]:
    """Purchases less sales, for each commodity that was traded."""
    totals: dict[str, float] = {}
    for trade in trades:
        totals[trade["commodity"]] = totals.get(trade["commodity"], 0) + trade["tonnes"]
    return dict(sorted(totals.items()))


def _read_table(soup: BeautifulSoup, name: str) -> dict[str, str]:
    if (table := soup.select_one(f"table#{name}")) is None:
        raise ValueError(f"The page has no table of {name}.")
    return {
        row.th.get_text(strip=True): row.td.get_text(strip=True)
        for row in table.select("tr")
        if row.th and row.td
    }
