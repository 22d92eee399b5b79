from datetime import timedelta

import pytest

DAG = """
from airflow.sdk import DAG
from init_only_stores import PriceChangeOperator

with DAG("grader", params={"name": "metals", "day": "2025-01-01"}):
    PriceChangeOperator(task_id="change", fund="{{ params.name }}", day="{{ params.day }}")
"""


@pytest.fixture
def market(draw):
    """A fund, a day, how far its price moved, and the scenario in which it did."""
    fund, day, old, change = draw.word(), draw.date(), draw.number(500, 9000), draw.number(-99, 99) + 0.1
    prices = {f"{day - timedelta(days=1):%F}": old, f"{day:%F}": old + change}
    return fund, day, round(change, 2), {"fund": {"funds": {fund: {"prices": prices}}}}


def test_takes_templates(submission, market):
    """In another DAG, it returns the change for whichever fund and day the templates name."""
    fund, day, change, services = market
    run = submission.run(dag=DAG, dag_id="grader", conf={"name": fund, "day": f"{day:%F}"}, services=services)
    assert run["change"].result == change


def test_any_case_will_do(submission, market):
    """Your DAG's `change` works when the `fund` param is in capitals."""
    fund, day, change, services = market
    assert submission.run(conf={"fund": fund.upper()}, date=day, services=services)["change"].result == change


def test_loads_whatever_it_is_given(submission):
    """A DAG with `day="soon"` loads, on an Airflow that has no `fund_url`."""
    dag = DAG.replace("{{ params.day }}", "soon")
    assert submission.parse(dag=dag, dag_id="grader", services={"fund": False}).task_ids == ["change"]
