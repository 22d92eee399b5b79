"""Publishes a fund's holdings for a day, once a reviewer has approved them."""

from datetime import timedelta
from pathlib import Path

from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.standard.operators.hitl import ApprovalOperator
from airflow.sdk import DAG, Param, task
from catalogs import open_catalog, save
from fund.figures import read_page
from fund.operators import FundPageOperator
from fund.storage import replace_file
from holdings_transfer import HoldingsToSqlOperator

CREATE_TABLE = """
CREATE TABLE IF NOT EXISTS holdings (
    fund VARCHAR NOT NULL,
    day DATE NOT NULL,
    commodity VARCHAR NOT NULL,
    tonnes DOUBLE PRECISION NOT NULL
)
"""

with DAG(
    "capstone",
    doc_md=__doc__,
    params={"fund": "metals"},
    # Runs share one dataset, so they must not overlap.
    max_active_runs=1,
):
    create_table = SQLExecuteQueryOperator(
        task_id="create_table",
        conn_id="warehouse",
        sql=CREATE_TABLE,
    )

    # TODO: scrape, catalog, transfer, approve and publish.
