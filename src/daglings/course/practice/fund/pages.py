"""The web site's HTML."""

from collections.abc import Iterable
from datetime import date
from html import escape
from urllib.parse import quote

from daglings.course.practice.fund.market import Figures
from daglings.course.practice.fund.scenario import Layout

_PAGE = """\
<!doctype html>
<html lang="en">
<title>{title}</title>
<h1>{title}</h1>
{body}
<footer>A practice site. Its funds and figures are invented.</footer>
</html>
"""


def _table(name: str, rows: Iterable[tuple[str, str]]) -> str:
    lines = [f"  <tr><th>{escape(label)}</th><td>{escape(value)}</td></tr>" for label, value in rows]
    return "\n".join([f'<table id="{name}">', *lines, "</table>"])


def index(funds: Iterable[str], day: date, prefix: str) -> str:
    """`prefix` is the path under which the browser has the site: a proxy's prefix and the page's key."""
    links = [
        f'<p><a href="{escape(prefix)}/funds/{quote(name, safe="")}/{day}">{escape(name)}</a></p>'
        for name in funds
    ]
    return _PAGE.format(title="Commodity funds", body="\n".join(links))


def fund_page(name: str, day: date, figures: Figures, layout: Layout) -> str:
    price = ("Share price", f"£{figures.price:,.2f}")
    launch, charge = ("Launch price", "£1,000.00"), ("Yearly charge", "0.40%")
    facts = {"usual": [price, launch, charge], "redesigned": [launch, charge, price]}
    tables = [
        _table("facts", facts.get(layout, [launch, charge])),
        _table("holdings", [(one, f"{tonnes:,} t") for one, tonnes in figures.holdings.items()]),
    ]
    if layout == "redesigned":
        tables = [_table("offer", [("Open an account from", "£25.00")]), *reversed(tables)]
    return _PAGE.format(title=escape(f"The {name} fund on {day}"), body="\n".join(tables))
