"""Publishes a fund's holdings for a day, once a reviewer has approved them."""

from datetime import timedelta
from pathlib import Path
from textwrap import dedent

from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.sdk import DAG, Param, task
from catalogs import open_catalog, save
from fund.figures import read_page
from fund.operators import FundPageOperator
from fund.storage import replace_file
from holdings_transfer import HoldingsToSqlOperator
from review.operators import RecordedApprovalOperator

CREATE_TABLE = """
CREATE TABLE IF NOT EXISTS holdings (
    fund VARCHAR NOT NULL,
    day DATE NOT NULL,
    commodity VARCHAR NOT NULL,
    tonnes DOUBLE PRECISION NOT NULL
)
"""
SELECT_HOLDINGS = """
SELECT commodity, tonnes FROM holdings WHERE fund = ? AND day = ? ORDER BY tonnes DESC
"""

# Defined once, so that all tasks use the same values. An f-string can include these.
FUND = "{{ params.fund }}"
DAY = "{{ (dag_run.logical_date or dag_run.run_after) | ds }}"
FOLDER = "{{ var.value.data_folder }}"
COUNT = "{{ ti.xcom_pull(task_ids='transfer') }}"
# The lines are indented, so that the web UI shows them as they are, and not as Markdown.
BULLETIN = """\
{% for name, tonnes in ti.xcom_pull(task_ids="select") %}\
    {{ name }}: {{ "%.1f" | format(tonnes) }}
{% endfor %}"""

with DAG(
    "capstone",
    doc_md=__doc__,
    params={"fund": Param("metals", type="string", pattern=r"^[a-z]+\Z")},
    # Runs share one dataset, so they must not overlap.
    max_active_runs=1,
):
    create_table = SQLExecuteQueryOperator(
        task_id="create_table",
        conn_id="warehouse",
        sql=CREATE_TABLE,
    )

    # Only this task gets retries. In default_args they would ask the reviewer again too.
    scrape = FundPageOperator(
        task_id="scrape",
        endpoint=f"funds/{FUND}/{DAY}",
        path=f"{FOLDER}/raw/{FUND}/{DAY}.html",
        retries=2,
    )

    @task
    def catalog(page: str) -> None:
        # pandas is slow to import, and the file is parsed far more often than this runs.
        import pandas

        holdings = read_page(Path(page).read_text(encoding="utf-8"))["holdings"]
        frame = pandas.DataFrame({"commodity": list(holdings), "tonnes": list(holdings.values())})
        save(open_catalog("fund_catalog"), "fund_holdings", frame)

    transfer = HoldingsToSqlOperator(
        task_id="transfer",
        conn_id="warehouse",
        dataset="fund_holdings",
        table="holdings",
        fund=FUND,
        day=DAY,
    )

    # Read before asking. Another run may change the table, and only the rows shown are approved.
    select = SQLExecuteQueryOperator(
        task_id="select",
        conn_id="warehouse",
        sql=SELECT_HOLDINGS,
        parameters=[FUND, DAY],
    )

    approve = RecordedApprovalOperator(
        task_id="approve",
        subject=f"Publish {COUNT} holdings of {FUND} for {DAY}?",
        body=BULLETIN,
        fail_on_reject=True,
        response_timeout=timedelta(hours=8),
    )

    @task
    def publish(shown: str, path: str) -> None:
        replace_file(path, dedent(shown))

    [create_table, catalog(scrape.output)] >> transfer >> select >> approve
    # Not the result of select: someone may clear that task alone, after the approval.
    publish(approve.output["shown"], f"{FOLDER}/published/{FUND}-{DAY}.txt")
