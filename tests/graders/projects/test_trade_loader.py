from collections import Counter
from datetime import date, timedelta
from typing import NamedTuple

import pytest

from daglings.grading.warehouses import read_tables, warehouse_files
from daglings.record import WORK_FOLDER, Run

COLUMNS = "fund VARCHAR, day DATE, id INTEGER, commodity VARCHAR, tonnes DOUBLE"
OLD_ROW = ("metals", "2025-03-14", 9, "Tin", 1.0)
SECONDS = 30

USES_THE_OPERATOR = """
from airflow.sdk import DAG
from trade_operators import TradesToSqlOperator

shared = {"fund": "{{ params.fund }}", "day": "{{ ds }}", "api_conn_id": "their_api", "conn_id": "their_db"}
with DAG("other_team"):
    good = TradesToSqlOperator(task_id="good", table="roomy", **shared)
    good >> TradesToSqlOperator(task_id="refused", table="strict", retries=0, **shared)
"""


class Load(NamedTuple):
    run: Run
    name: str
    trades: list[dict]
    rows: list[tuple]


def rows_of(run, table="trades", database="warehouse.duckdb"):
    tables = read_tables(run, database)
    assert table in list(tables), "These are the tables after the run."
    return [tuple(str(one) if isinstance(one, date) else one for one in row) for row in tables[table]]


def as_rows(fund, day, trades):
    return [(fund, day, one["id"], one["commodity"], one["tonnes"]) for one in trades]


def numbered(*trades):
    return [{"id": at, "commodity": name, "tonnes": tonnes} for at, (name, tonnes) in enumerate(trades, 1)]


@pytest.fixture
def load(submission, draw):
    """One case starts with no table. The other is a rerun, and the API answers 500 for its second page."""
    fund, moment, (first, second) = draw.word(), draw.date(), map(str.title, draw.words(2))
    names, day = [first, f"{second}'s ore", first, first, f"{second}'s ore"], f"{moment:%Y-%m-%d}"
    trades = numbered(*((name, draw.number(-40, 60) + 0.5) for name in names))
    api = {"funds": {fund: {"trades": trades}}, "page_size": 2 + draw.case, "token": f"key-{draw.word()}"}
    kept, data = [], {}
    if draw.case:
        api["faults"] = [None, 500]
        kept = [(fund, "2024-01-02", 1, "Tin", 1.0), ("other", day, 1, "Lead", 2.0)]
        data = warehouse_files(trades=(COLUMNS, [*kept, (fund, day, 9, "Zinc", 3.0)]))
        data[f"summaries/{fund}-{day}.json"] = b'{"Zinc": 3.0}'
    dates = {"date": moment, "run_after": moment + timedelta(days=3)}
    run = submission.run(conf={"fund": fund}, services={"fund": api}, data=data, timeout=SECONDS, **dates)
    return Load(run, f"{fund}-{day}", trades, kept + as_rows(fund, day, trades))


def run_over_an_old_row(submission, api):
    data = warehouse_files(trades=(COLUMNS, [OLD_ROW]))
    return submission.run(services={"fund": api}, data=data, timeout=SECONDS)


NO_TRADES = {"funds": {"metals": {"trades": []}}}
THEIR_TRADES = numbered(("Rye", 12.5), ("Fuller's earth", 80.5))
THEIR_OLD_ROW = ("miller's", *OLD_ROW[1:])


@pytest.fixture
def other_team(submission):
    strict = (f"{COLUMNS} CHECK (tonnes < 50)", [THEIR_OLD_ROW])
    [database] = warehouse_files(roomy=(COLUMNS, []), strict=strict).values()
    api = {"funds": {"miller's": {"trades": THEIR_TRADES}}, "api_conn_id": "their_api", "token": "their-key"}
    return submission.run(
        dag=USES_THE_OPERATOR,
        conf={"fund": "miller's"},
        services={"fund": api},
        connections={"their_db": {"conn_type": "duckdb", "host": f"{WORK_FOLDER}/theirs.duckdb"}},
        data={"theirs.duckdb": database},
        timeout=SECONDS,
    )


@pytest.mark.points(2)
def test_the_table(load):
    """`trades` gets every trade of the day once, also after a 500, and keeps all other rows."""
    assert rows_of(load.run) == sorted(load.rows)


def test_the_summary(load, json_file):
    """The summary has the day's tonnes for each commodity, and the run succeeds."""
    sums = Counter()
    for trade in load.trades:
        sums[trade["commodity"]] += trade["tonnes"]
    assert json_file(load.run, f"summaries/{load.name}.json") == dict(sums)
    assert load.run.state == "success"


def test_a_day_with_no_trades(submission, json_file):
    """With no trades for `metals`, the day's old rows are removed and the summary is empty."""
    run = run_over_an_old_row(submission, NO_TRADES)
    assert rows_of(run) == []
    assert json_file(run, "summaries/metals-2025-03-14.json") == {}
    assert run.state == "success"


def test_a_wrong_password_fails_at_once(submission, statuses):
    """A 401 fails the run with no further request, no change to the table and no summary."""
    run = run_over_an_old_row(submission, {"faults": [None], "always": 401})
    assert statuses(run) == [200, 401], "These are the API's answers."
    assert run.state == "failed", "This is the run's state."
    assert rows_of(run) == [OLD_ROW]
    assert [name for name in run.files if name.startswith("summaries/")] == []


def test_a_failed_request_changes_nothing(submission, statuses):
    """If the API never gives the second page, the run fails and the table is as it was."""
    run = run_over_an_old_row(submission, {"faults": [None], "always": 404})
    assert 404 in statuses(run), "These are the API's answers."
    assert run.state == "failed", "This is the run's state."
    assert rows_of(run) == [OLD_ROW]


@pytest.mark.points(2)
def test_the_other_team_can_use_the_operator(other_team):
    """The operator works in another DAG, with templates, other connections and another table."""
    assert other_team["good"].result == len(THEIR_TRADES), "This is what the operator returned."
    assert rows_of(other_team, "roomy", "theirs.duckdb") == as_rows("miller's", "2025-03-14", THEIR_TRADES)


def test_a_failed_insert_changes_nothing(other_team):
    """If an insert fails, the operator fails and the table is as it was."""
    note = "The table `strict` refuses 50 tonnes or more, so the second insert fails."
    assert other_team["refused"].state == "failed", note
    assert rows_of(other_team, "strict", "theirs.duckdb") == [THEIR_OLD_ROW], note


@pytest.fixture
def dag(submission, statuses):
    """The parsed DAG. One that loads nothing would pass the next two checks with no work."""
    assert statuses(run_over_an_old_row(submission, NO_TRADES)), "A run asks the API for nothing."
    return submission.parse()


def test_the_load_waits_for_the_table(submission, dag):
    """The operator needs no task that it does not wait for, such as one that creates the table."""
    for name in (task.task_id for task in dag.tasks if "TradesToSqlOperator" in task.lineage):
        after = {one for one in dag.task_ids if name in dag.waits_for(one)}
        if unordered := sorted(set(dag.task_ids) - dag.waits_for(name) - after - {name}):
            run = submission.run(xcoms={one: {} for one in unordered}, timeout=SECONDS)
            note = f"Airflow may start `{name}` before {', '.join(unordered)}, so this run left those out."
            assert run[name].state == "success", note


def test_nothing_is_asked_at_parse_time(dag):
    """The DAG asks the API in a run, and not while its file is parsed."""
    assert dag.services.get("fund", {}).get("requests", []) == []
