NEXT_VERSION = """
from airflow.sdk import BaseOperator

class FundScrapeOperator(BaseOperator):
    template_fields = ("url", "fixed_price")

    def __init__(self, *, url, fixed_price=0, **kwargs):
        super().__init__(**kwargs)
        self.url = url
        self.fixed_price = fixed_price

    def execute(self, context):
        return {"price": float(self.fixed_price), "holdings": {}}
"""
DAG = """
from airflow.sdk import DAG
from extend_the_scraper import ValuationOperator

with DAG("grader", params={"fixed_price": 0}):
    ValuationOperator(task_id="value", url="unused", fixed_price="{{ params.fixed_price }}", shares=4)
"""


def test_the_dag_values_the_shares(submission, draw):
    """Your DAG's `value` is a `ValuationOperator`, and returns the value of the run's shares."""
    date, price, shares = draw.date(), draw.number(100, 9000) + 0.37, draw.number(2, 90) + 0.125
    services = {"fund": {"funds": {"metals": {"prices": {f"{date:%F}": price}}}}}
    run = submission.run(date=date, conf={"shares": shares}, services=services)
    assert run["value"].operator == "ValuationOperator"
    assert run["value"].result == round(price * shares, 2), f"The price was {price}."


def test_follows_its_parent(submission, draw):
    """It works on a parent that takes its price from a new templated argument, `fixed_price`."""
    price = draw.number(10, 900)
    files = {"plugins/fund_operators.py": NEXT_VERSION}
    run = submission.run(dag=DAG, dag_id="grader", files=files, conf={"fixed_price": price})
    assert run["value"].result == 4 * price, "The operator was given shares=4."
