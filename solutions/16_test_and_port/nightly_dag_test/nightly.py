from datetime import UTC, datetime

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG(
    "nightly",
    schedule="5 20 * * 1-6",
    start_date=datetime(2025, 1, 1, tzinfo=UTC),
    default_args={"retries": 1},
):
    scrape = BashOperator(task_id="scrape", bash_command="echo Scraping")
    review = BashOperator(task_id="review", bash_command="echo Reviewing")
    publish = BashOperator(task_id="publish", bash_command="echo Publishing")
    scrape >> review >> publish
