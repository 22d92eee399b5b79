from pathlib import Path

from airflow.providers.duckdb.operators.duckdb import DuckDBExecuteQueryOperator
from airflow.sdk import DAG

with DAG(
    "shared_queries",
    params={"flood_level": 300},
    template_searchpath=["warehouse/sql"],
):
    DuckDBExecuteQueryOperator(task_id="count_floods", sql="flood_count.sql")
