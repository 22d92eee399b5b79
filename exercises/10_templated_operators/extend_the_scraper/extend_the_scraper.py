from airflow.sdk import DAG, Context
from fund_operators import FundScrapeOperator

URL = "{{ var.value.fund_url }}/funds/metals/{{ ds }}"

# TODO: ValuationOperator.

with DAG("extend_the_scraper", params={"shares": 10}):
    # TODO: the task "value".
    ...
