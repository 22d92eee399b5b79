from pathlib import Path

from airflow.providers.duckdb.operators.duckdb import DuckDBExecuteQueryOperator
from airflow.sdk import DAG

with DAG(
    "shared_queries",
    params={"flood_level": 300},
    # Absolute, because a relative path would depend on where Airflow was started.
    template_searchpath=[str(Path(__file__).parent / "warehouse/sql")],
):
    DuckDBExecuteQueryOperator(task_id="count_floods", sql="flood_count.sql")
