from datetime import UTC, datetime, timedelta

from airflow.sdk import DAG
from fund_operators import FundPriceOperator

with DAG(
    "evening_scrape",
    # Minute, hour, day of the month, month, day of the week (0 is Sunday).
    schedule="5 20 * * 1-6",
    start_date=datetime(2025, 1, 1, tzinfo=UTC),
    default_args={"retries": 1, "retry_delay": timedelta(minutes=10)},
):
    FundPriceOperator(task_id="price", fund="metals")
