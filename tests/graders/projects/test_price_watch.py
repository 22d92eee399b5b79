import re
from datetime import timedelta
from typing import NamedTuple

import pytest

from daglings.course.practice import mail
from daglings.grading.warehouses import read_tables, warehouse_files
from daglings.record import Run

COLUMNS = "fund VARCHAR, day DATE, price DOUBLE, PRIMARY KEY (fund, day)"
TEAM = "funds@example.com"
ON_CALL = "noor@example.com"

ARCHIVE = """
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG

with DAG("price_archive"):
    EmptyOperator(task_id="copy")
"""
FEED = """
from airflow.sdk import DAG, Asset, task

with DAG("fund_feed"):

    @task(outlets=[Asset("prices_final")])
    def announce(params=None, outlet_events=None):
        outlet_events[Asset("prices_final")].extra = {"day": params["day"]}

    announce()
"""


class Watch(NamedTuple):
    run: Run
    day: str
    rows: list[tuple]
    funds: list[str]
    low: list[str]


def watch(submission, day, prices, limits, faults=(), always=None, **inputs):
    """The table starts with a wrong price for the first fund, and with two rows that must stay."""
    first = next(iter(prices))
    kept = [(first, "2024-01-02", 1.0), ("other", day, 2.0)]
    api = {
        "funds": {name: {"prices": {day: price}} for name, price in prices.items()},
        "faults": list(faults),
        "always": always,
    }
    run = submission.run(
        other_dags=True,
        files={"archive_team.py": ARCHIVE},
        variables={"price_limits": limits, "on_call": ON_CALL},
        services={"fund": api | {"token": "watch-key"}},
        data=warehouse_files(prices=(COLUMNS, [*kept, (first, day, 3.0)])),
        timeout=30,
        **inputs,
    )
    rows = sorted([*kept, *((name, day, price) for name, price in prices.items())])
    return Watch(run, day, rows, list(limits), [name for name in prices if prices[name] < limits[name]])


@pytest.fixture
def by_hand(submission, draw):
    """One case has two low prices. The other has none, and the API answers 500 once. Each has a price at its limit."""
    date, names = draw.date(), draw.words(3)
    prices = {name: draw.number(900, 1900) + 0.5 for name in names}
    margins = [(0.25, 0, 100), (-50, 0, -0.25)][draw.case]
    limits = {name: prices[name] + margin for name, margin in zip(names, margins, strict=True)}
    dates = {"date": date, "run_after": date + timedelta(days=3)}
    return watch(submission, f"{date:%Y-%m-%d}", prices, limits, [None, 500][: 2 * draw.case], **dates)


@pytest.fixture
def by_asset(submission):
    day = "2025-02-11"
    return watch(submission, day, {"grain": 940.5}, {"grain": 950}, dag=FEED, conf={"day": day})


@pytest.fixture
def two_closed(submission):
    limits = {"amber": 100, "grain": 950, "hazel": 100, "metals": 1000}
    return watch(submission, "2025-03-14", {"grain": 940.5, "metals": 1200.0}, limits)


def check_table(watch):
    rows = [(fund, str(day), price) for fund, day, price in read_tables(watch.run).get("prices", [])]
    assert rows == watch.rows, "These are the rows of `prices`."


def sent_to(address, run):
    return [message for message in mail.received(run) if address in message.recipients]


def check_low_prices(watch):
    emails = [
        (one.subject, [name for name in watch.funds if re.search(rf"\b{name}\b", one.text, re.IGNORECASE)])
        for one in sent_to(TEAM, watch.run)
    ]
    expected = [(f"Low prices on {watch.day}", watch.low)] if watch.low else []
    assert emails == expected, f"These are the emails to {TEAM}: each subject, and the funds in its body."


def archive_confs(run):
    return [archive.conf for archive in run.runs_of("price_archive")]


@pytest.mark.points(2)
def test_the_table(by_hand):
    """A run saves each fund's price for its logical date, also after a 500, and keeps the other rows."""
    check_table(by_hand)


def test_low_prices(by_hand):
    """One email names the funds that are below their limits. If there are none, no email is sent."""
    check_low_prices(by_hand)


def test_the_archive(by_hand):
    """With or without a low price, the archive is started once and the run succeeds."""
    assert archive_confs(by_hand.run) == [{"day": by_hand.day}], "These are the confs of the archive's runs."
    assert by_hand.run.state == "success"


@pytest.mark.points(2)
def test_the_asset_starts_a_run(by_asset):
    """An update of `prices_final` starts one run, which does all its work for the event's day."""
    started = [run.state for run in by_asset.run.other_runs if run.run_type == "asset_triggered"]
    assert started == ["success"], "These are the states of the runs that the asset started."
    check_table(by_asset)
    check_low_prices(by_asset)
    assert archive_confs(by_asset.run) == [{"day": by_asset.day}], (
        "These are the confs of the archive's runs."
    )


def test_a_rerun_succeeds(submission):
    """`prices_final` is updated twice for one day, and both runs succeed."""
    day = "2025-02-11"
    again = {"dag_id": "fund_feed", "date": "2025-03-15", "conf": {"day": day}, "after": 3600}
    twice = watch(
        submission, day, {"grain": 960.5}, {"grain": 950}, dag=FEED, conf={"day": day}, runs=[again]
    )
    started = [run.state for run in twice.run.other_runs if run.run_type == "asset_triggered"]
    assert started == ["success", "success"], "These are the states of the runs that the asset started."


def test_the_other_funds_go_on(two_closed):
    """When two funds have closed, the other prices are still saved, and a low one is reported."""
    check_table(two_closed)
    check_low_prices(two_closed)


def test_another_error_stops_only_its_fund(submission, statuses):
    """The API gives one price, and then answers 403. That price is saved, and the run fails."""
    prices = {"grain": 960.5, "metals": 1200.0}
    run = watch(submission, "2025-03-14", prices, dict.fromkeys(prices, 950), [None], always=403).run
    assert 403 in statuses(run), "These are the API's answers."
    assert run.state == "failed", "This is the run's state."
    # An answer that retries all its requests together asks for the first price again, and loses it.
    last = {
        request["path"]: request["status"] for request in run.services.get("fund", {}).get("requests", [])
    }
    saved = [(fund, price) for fund, _, price in read_tables(run).get("prices", [])]
    for fund, price in prices.items():
        if last.get(f"/api/funds/{fund}/price") == 200:
            is_saved = (fund, price) in saved
            assert is_saved, "The API gave one fund's price, and it was not saved."


def test_a_failed_fund_fails_the_run(two_closed, statuses):
    """When two funds have closed, the run fails and the archive is not started."""
    assert 404 in statuses(two_closed.run), "These are the API's answers."
    assert two_closed.run.state == "failed", "This is the run's state."
    assert archive_confs(two_closed.run) == [], "These are the confs of the archive's runs."


def test_the_person_on_call(two_closed, by_hand):
    """The person on call gets one email for a run that fails, and none for a run that succeeds."""
    note = f"These are the subjects of the emails to {ON_CALL}."
    assert [one.subject for one in sent_to(ON_CALL, by_hand.run)] == [], note
    assert [one.subject for one in sent_to(ON_CALL, two_closed.run)] == ["The price watch failed"], note


def test_the_archive_waits_for_the_table(submission, statuses):
    """If the prices cannot be saved, the archive is not started."""
    run = submission.run(
        other_dags=True,
        files={"archive_team.py": ARCHIVE},
        variables={"price_limits": {"metals": 1}, "on_call": ON_CALL},
        data=warehouse_files(prices=(f"{COLUMNS}, CHECK (price < 0)", [])),
        timeout=30,
    )
    assert 200 in statuses(run), "The API gave no price. These are its answers."
    note = "The table refuses every price in this run."
    assert run.state == "failed", f"{note} This is the run's state."
    assert archive_confs(run) == [], f"{note} These are the confs of the archive's runs."
