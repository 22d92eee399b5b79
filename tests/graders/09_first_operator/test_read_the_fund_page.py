import pytest


@pytest.fixture
def facts(draw):
    holdings = {word.title(): draw.number(100, 9000) * 250 + 0.5 for word in draw.words(draw.number(2, 4))}
    return {"price": draw.number(1000, 90000) + 0.25, "holdings": holdings}


@pytest.fixture
def scrape(submission, draw, facts):
    name, date = draw.word(), draw.date()
    fund = {"prices": {f"{date:%F}": facts["price"]}, "holdings": facts["holdings"]}

    def run(layout):
        scenario = {"funds": {name: fund}, "layout": layout}
        return submission.run(conf={"fund": name}, date=date, services={"fund": scenario})["scrape"].result

    return run


def test_price_is_a_number(scrape, facts):
    """The result's `price` is the share price, as a number."""
    assert (scrape("usual") or {}).get("price") == facts["price"]


def test_holdings_are_numbers(scrape, facts):
    """The result's `holdings` has the tonnes of every commodity, as numbers."""
    assert (scrape("usual") or {}).get("holdings") == facts["holdings"]


def test_survives_a_redesign(scrape, facts):
    """The result is the same when tables and rows are moved and added."""
    assert scrape("redesigned") == facts


def test_fails_without_a_price(submission):
    """The task fails when the page has no share price."""
    assert submission.run(services={"fund": {"layout": "no_price"}})["scrape"].state == "failed"
