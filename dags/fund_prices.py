"""Records a commodity fund's share price, holdings and trades each evening.

The result is `fund/<fund>/<day>.json`, under the folder in the variable `data_folder`,
which every worker must be able to reach. Trigger it with {"fund": "grain"} for another fund.
"""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from airflow.sdk import DAG, Param, task
from fund.figures import net_tonnes, read_page
from fund.operators import FundPageOperator, FundTradesOperator, WriteJsonOperator

FUND = "{{ params.fund }}"
# A run that is triggered by hand or by an asset may have no logical date.
DAY = "{{ (dag_run.logical_date or dag_run.run_after) | ds }}"
FOLDER = "{{ var.value.data_folder }}/fund/" + FUND

with DAG(
    "fund_prices",
    doc_md=__doc__,
    schedule="5 20 * * 1-6",
    start_date=datetime(2025, 1, 1, tzinfo=UTC),
    catchup=False,
    default_args={
        "retries": 1,
        "retry_delay": timedelta(minutes=5),
        "execution_timeout": timedelta(minutes=10),
    },
    # The name becomes part of a URL and of a path, so only plain ones are allowed.
    params={"fund": Param("metals", type="string", pattern=r"^[a-z][a-z0-9_]*\Z")},
    tags=["lesson 11"],
):
    page = FundPageOperator(
        task_id="extract_page",
        endpoint=f"funds/{FUND}/{DAY}",
        path=f"{FOLDER}/raw/{DAY}.html",
    )
    trades = FundTradesOperator(
        task_id="extract_trades",
        fund=FUND,
        day=DAY,
        path=f"{FOLDER}/raw/{DAY}.trades.json",
    )

    # The same files would fail in the same way, so a retry is no use here.
    @task(retries=0, multiple_outputs=False)
    def transform(fund: str, day: str, page_path: str, trades_path: str) -> dict[str, Any]:
        facts = read_page(Path(page_path).read_text(encoding="utf-8"))
        traded = net_tonnes(json.loads(Path(trades_path).read_text(encoding="utf-8")))
        return {"fund": fund, "day": day, **facts, "traded": traded}

    WriteJsonOperator(
        task_id="load",
        data=transform(FUND, DAY, page.output, trades.output),
        path=f"{FOLDER}/{DAY}.json",
    )
