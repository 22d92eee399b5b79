import math
from types import SimpleNamespace

import pytest

DAG = """
from airflow.sdk import DAG, task
from every_trade import FundApiHook

with DAG("grader", params={"fund": "metals"}):
    @task
    def ids(params, ds):
        return [trade["id"] for trade in FundApiHook("fund_api").trades(params["fund"], ds)]

    ids()
"""


def trades(count):
    return [{"id": 100 - number, "commodity": "Tin", "tonnes": 5} for number in range(count)]


@pytest.fixture
def day(submission, draw):
    # In one case the last page is full, and in the other it is not.
    fund, (size, count) = draw.word(), draw.pick([(2, 8), (5, 11)])
    scenario = {"page_size": size, "funds": {fund: {"trades": trades(count)}}}
    run = submission.run(
        dag=DAG, dag_id="grader", conf={"fund": fund}, date=draw.date(), services={"fund": scenario}
    )
    return SimpleNamespace(run=run, count=count, pages=math.ceil(count / size))


def test_gives_every_trade(day):
    """`trades` gives all of the day's trades, in order."""
    assert day.run["ids"].result == [trade["id"] for trade in trades(day.count)], "These are their ids."


def test_asks_for_each_page_once(day):
    """It asks once for each page of the given day."""
    asked = [request["query"].get("day") for request in day.run.services.get("fund", {}).get("requests", [])]
    assert asked == [f"{day.run.date:%F}"] * day.pages, "This is the day in each request."


def test_the_dag_counts_them(submission, draw):
    """Your DAG's `count` is right on a busy day, and on a day with no trades."""
    count = draw.pick([0, 10])
    run = submission.run(services={"fund": {"funds": {"metals": {"trades": trades(count)}}}})
    assert run["count"].result == count
