import pytest

GAUGES = """
from airflow.sdk import get_current_context


def active():
    try:
        get_current_context()
    except RuntimeError:
        raise RuntimeError("gauges.active() was called while the file was parsed. Call it in a task.") from None
    return {active!r}


def level_m(site, day):
    if str(day) != {day!r}:
        raise ValueError(f"There is no reading for the day {{day!r}}. The run's day is {day}.")
    return {levels!r}[site]
"""


@pytest.fixture
def statuses(draw):
    wanted = draw.pick([("high", "normal"), ("normal", "high", "normal")])
    return {draw.word(): status for status in wanted}


@pytest.fixture
def run(submission, draw, statuses):
    date = draw.date()
    limits = {site: 1.0 + 2 * index for index, site in enumerate(statuses)}
    levels = {site: limit + (0.5 if statuses[site] == "high" else -0.5) for site, limit in limits.items()}
    # The last gauge is exactly at its limit, which is normal.
    last = list(limits)[-1]
    module = GAUGES.format(
        active=[{"site": site, "limit_m": limit} for site, limit in limits.items()],
        levels=levels | {last: limits[last]},
        day=f"{date:%Y-%m-%d}",
    )
    return lambda: submission.run(date=date, files={"gauges.py": module})


def test_one_instance_for_each_gauge(run, statuses):
    """`check` has one instance for each gauge that `list_gauges` returns."""
    assert len(run().instances("check")) == len(statuses), "This is the number of instances."
    assert "list_gauges" in run().waits_for("check"), "These are the tasks that `check` waits for."


def test_each_gauge_has_its_own_limit(run, statuses):
    """Each instance compares the level on the run's day with its own gauge's limit."""
    results = [task.result for task in run().instances("check")]
    assert results == [f"{site}: {status}" for site, status in statuses.items()]
