import csv
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

import pytest

from daglings.grading.warehouses import read_tables, warehouse_files

PLUGINS = Path(__file__).parents[3] / "dags" / "plugins"
PACKAGES = {
    f"plugins/{path.relative_to(PLUGINS)}": path.read_text(encoding="utf-8")
    for path in sorted(PLUGINS.rglob("*.py"))
}
COLUMNS = "fund VARCHAR NOT NULL, day DATE NOT NULL, commodity VARCHAR NOT NULL, tonnes DOUBLE NOT NULL"

USES_THE_OPERATOR = """
from airflow.sdk import DAG
from holdings_transfer import HoldingsToSqlOperator

with DAG("uses_the_operator", default_args={"conn_id": "warehouse", "dataset": "stock", "day": "{{ ds }}"}):
    good = HoldingsToSqlOperator(
        task_id="good", table="roomy", fund="{{ params.fund }}", conn_id="{{ params.db }}"
    )
    good >> HoldingsToSqlOperator(task_id="refused", table="fussy", fund="metals")
"""


class Case(NamedTuple):
    fund: str
    day: str
    holdings: dict[str, float]
    location: str
    inputs: dict


def rows(run, table):
    return [(fund, str(day), *holding) for fund, day, *holding in read_tables(run).get(table, [])]


@pytest.fixture
def case(draw):
    """One case has a logical date and a healthy server. The other has no date, and a server that fails once."""
    fund, date, location = draw.word(), draw.date(), f"{draw.word()}/{draw.filename()}"
    sizes = [draw.number(100, 900) + 0.5, draw.number(1000, 9000), draw.number(10, 90) + 0.5, 7][
        : 3 + draw.case
    ]
    holdings = {draw.word().title(): float(size) for size in sizes}
    site = {"funds": {fund: {"holdings": holdings}}, "faults": [500] * draw.case}
    inputs = {"conf": {"fund": fund}, "services": {"fund": site, "capstone": {"location": location}}}
    inputs |= (
        {"date": None, "run_after": date}
        if draw.case
        else {"date": date, "run_after": date + timedelta(days=2)}
    )
    return Case(fund, f"{date:%Y-%m-%d}", holdings, location, inputs)


@pytest.fixture
def old_rows(case):
    return [(case.fund, "2024-01-02", "Tin", 1.0), ("other", case.day, "Lead", 2.0)]


@pytest.fixture
def run(submission, case, old_rows):
    stale = (case.fund, case.day, "Zinc", 3.0)
    data = warehouse_files(holdings=(COLUMNS, [*old_rows, stale]))
    answers = {"approve": {"choose": "Approve", "after": 7.9 * 3600}}
    return submission.run(files=PACKAGES, data=data, answers=answers, timeout=30, **case.inputs)


def test_1_scrape(run, case):
    """Stage 1: `scrape` saves the fund's page for the day, with or without a date, even after one server error."""
    assert run["scrape"].state == "success"
    assert next(iter(case.holdings)) in run.text(f"raw/{case.fund}/{case.day}.html")
    assert run.services["fund"]["requests"][-1]["path"] == f"/funds/{case.fund}/{case.day}"


def test_1_a_name_cannot_climb_out(submission):
    """Stage 1: a run whose fund is not a plain name is refused."""
    for fund in ("metals/../x", ["/../x"]):
        run = submission.run(files=PACKAGES, conf={"fund": fund}, may_break=True, timeout=30)
        assert (run.error.type if run.error else "the run started") == "ParamValidationError"


@pytest.mark.points(2)
def test_2_catalog(run, case):
    """Stage 2: `catalog` waits for `scrape`, and saves the holdings wherever the catalog says."""
    assert "scrape" in run.waits_for("catalog")
    header, *saved = csv.reader(run.text(case.location).splitlines())
    assert header == ["commodity", "tonnes"]
    assert {name: float(tonnes) for name, tonnes in saved} == case.holdings


@pytest.mark.points(2)
def test_3_transfer(run, case, old_rows):
    """Stage 3: `transfer` replaces that fund's rows for that day, and no others."""
    assert "catalog" in run.waits_for("transfer")
    assert "create_table" in run.waits_for("transfer")
    assert run["transfer"].result == len(case.holdings)
    new_rows = [(case.fund, case.day, name, tonnes) for name, tonnes in case.holdings.items()]
    assert rows(run, "holdings") == sorted(old_rows + new_rows)


def test_3_the_operator_alone(submission):
    """Stage 3: the operator works with other arguments and with apostrophes, and a failed insert loses nothing."""
    fussy = (f"{COLUMNS} CHECK (tonnes < 50)", [("metals", "2025-03-14", "Tin", 1)])
    warehouse = warehouse_files(roomy=(COLUMNS, []), fussy=fussy)
    run = submission.run(
        dag=USES_THE_OPERATOR,
        files=PACKAGES,
        conf={"fund": "miller's", "db": "warehouse"},
        services={"capstone": {"entry": "stock", "location": "stock.csv"}},
        data=warehouse | {"stock.csv": b"commodity,tonnes\nRye,12.5\nFuller's earth,80.5\n"},
        timeout=30,
    )
    saved = [("miller's", "2025-03-14", "Fuller's earth", 80.5), ("miller's", "2025-03-14", "Rye", 12.5)]
    assert rows(run, "roomy") == saved
    note = "This table refuses 50 tonnes or more, so the task must fail and change nothing."
    assert run["refused"].state == "failed", note
    assert rows(run, "fussy") == [("metals", "2025-03-14", "Tin", 1.0)], note


def test_4_the_question(run, case):
    """Stage 4: `approve` names the count, the fund and the day, and accepts an approval within eight hours."""
    assert "transfer" in run.waits_for("approve")
    assert (
        run["approve"].rendered.get("subject")
        == f"Publish {len(case.holdings)} holdings of {case.fund} for {case.day}?"
    )
    assert run["approve"].state == "success"


@pytest.mark.parametrize("answer", [{"choose": "Reject"}, {"choose": "Approve", "after": 8.1 * 3600}])
def test_4_no_yes_no_bulletin(submission, answer):
    """Stage 4: a rejection, or no answer for eight hours, fails `approve` with no retry, and nothing is published."""
    run = submission.run(files=PACKAGES, answers={"approve": answer}, timeout=30)
    assert run["approve"].state == "failed"
    assert run["approve"].tries == 1, "This is how often the reviewer was asked."
    assert [name for name in run.files if name.startswith("published/")] == []


@pytest.mark.points(2)
def test_5_publish(run, case):
    """Stage 5: `publish` waits for `approve`, and lists that day's holdings, largest first."""
    assert "approve" in run.waits_for("publish")
    largest_first = sorted(case.holdings.items(), key=lambda holding: -holding[1])
    bulletin = run.text(f"published/{case.fund}-{case.day}.txt")
    assert bulletin.splitlines() == [f"{name}: {tonnes:.1f}" for name, tonnes in largest_first]
