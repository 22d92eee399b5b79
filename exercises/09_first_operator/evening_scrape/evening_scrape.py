from datetime import UTC, datetime, timedelta

from airflow.sdk import DAG
from fund_operators import FundPriceOperator

with DAG(
    "evening_scrape",
    schedule_interval="20 5 * * *",
    start_date=datetime(2025, 1, 1, tzinfo=UTC),
):
    FundPriceOperator(task_id="price", fund="metals")
