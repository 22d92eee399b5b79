import pytest


@pytest.fixture
def price(draw):
    return draw.number(100, 9000) + 0.5


@pytest.fixture
def run(submission, draw, price):
    fund, date = draw.word(), draw.date()
    scenario = {"token": f"token-{draw.word()}", "funds": {fund: {"prices": {f"{date:%F}": price}}}}
    return submission.run(conf={"fund": fund}, date=date, services={"fund": scenario})


def test_asks_for_the_days_price(run):
    """The `HttpOperator` makes one GET request, for the run's fund and day."""
    assert run["price"].operator == "HttpOperator"
    requests = run.services.get("fund", {}).get("requests", [])
    asked = [f"{one['method']} {one['path']}?day={one['query'].get('day', '')}" for one in requests]
    assert asked == [f"GET /api/funds/{run.conf['fund']}/price?day={run.date:%F}"]


def test_returns_the_price(run, price):
    """It gets past the token check, and returns the price as a number."""
    assert run["price"].result == price
