from datetime import UTC, datetime, timedelta

import pytest
from croniter import croniter

FUND_TEAM = """
from airflow.sdk import DAG, chain, task


@task
def step(ti=None, params=None):
    if ti.task_id == params["broken"]:
        raise RuntimeError(f"{ti.task_id} is broken today")


with DAG("fund_prices", schedule="5 20 * * 1-6", params={"broken": ""}):
    chain(*[step.override(task_id=name)() for name in ("extract", "load", "tidy")])
"""
MONDAY = datetime(2025, 3, 10, 7, tzinfo=UTC)
LATE_SECONDS = 15 * 60


def evening(date, days_before):
    return (date - timedelta(days=days_before)).replace(hour=20, minute=5)


@pytest.fixture
def valuation(submission):
    def run(date, days_before, broken="", after=-60):
        """The run of `fund_prices` before the wanted one has succeeded, and must not end the wait."""
        wanted = evening(date, days_before)
        older = evening(wanted, 2 if wanted.weekday() == 0 else 1)
        theirs = {"dag_id": "fund_prices", "scheduled": True}
        runs = [
            theirs | {"date": older, "state": "success"},
            theirs | {"date": wanted, "conf": {"broken": broken}, "after": after},
        ]
        return submission.run(dag_id="valuation", date=date, files={"fund_team.py": FUND_TEAM}, runs=runs)

    return run


def test_the_schedule_and_the_limits(submission):
    """`valuation` runs at 07:00 from Monday to Friday. `wait` pokes every 10 minutes for 2 hours, before `value`."""
    dag = submission.parse(dag_id="valuation")
    schedule = str(dag.settings.get("schedule"))
    assert croniter.is_valid(schedule), f"The schedule is {schedule}, which is not a cron string."
    ticks = croniter(schedule, MONDAY - timedelta(days=2))
    first = [f"{ticks.get_next(datetime):%a %H:%M}" for _ in range(6)]
    assert first == [f"{day} 07:00" for day in ("Mon", "Tue", "Wed", "Thu", "Fri", "Mon")]
    assert dag["wait"].settings.get("poke_interval") == 600, "This is the poke interval, in seconds."
    assert not dag["wait"].settings.get("exponential_backoff"), "The time between pokes grows."
    assert dag["wait"].settings.get("timeout") == 7200, "This is the timeout, in seconds."
    assert "wait" in dag.waits_for("value"), "`value` must run after `wait`."


def test_waits_for_yesterdays_load(valuation, draw):
    """From Tuesday to Friday, `wait` waits for yesterday's `load`, which is late. It holds no worker slot."""
    date = MONDAY + timedelta(weeks=draw.number(0, 80), days=draw.number(1, 4))
    run = valuation(date, 1, after=LATE_SECONDS)
    assert run["wait"].state == "success"
    has_waited = run["wait"].waited >= LATE_SECONDS - 60
    assert has_waited, "`wait` ended before their `load` had run."
    is_freed = {"up_for_reschedule", "deferred"} & set(run["wait"].history)
    assert is_freed, "`wait` held its worker slot between pokes."
    assert run["value"].output == ["Valuing the fund"]


def test_monday_uses_saturdays_load(valuation):
    """On a Monday, Saturday's `load` is enough, even though their `tidy` has failed."""
    run = valuation(MONDAY, 2, broken="tidy")
    assert run["wait"].state == "success"
    assert run["value"].output == ["Valuing the fund"]


def assert_fails_early(run):
    assert (run["wait"].state, run["value"].state) == ("failed", "upstream_failed")
    is_early = run["wait"].waited < 3600
    assert is_early, "`wait` went on poking after their run had failed."
    assert run["wait"].tries == 1, "This is the number of tries of `wait`."


def test_fails_early_when_load_fails(valuation):
    """If their `load` has failed, `wait` fails long before its timeout."""
    assert_fails_early(valuation(MONDAY + timedelta(days=1), 1, broken="load"))


def test_fails_early_when_extract_fails(valuation):
    """If their `extract` has failed, `wait` fails long before its timeout."""
    assert_fails_early(valuation(MONDAY + timedelta(days=4), 1, broken="extract"))
