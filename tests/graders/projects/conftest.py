import json
from datetime import UTC, datetime

import pytest
from croniter import croniter


@pytest.fixture
def json_file():
    def read(run, name):
        try:
            return json.loads(run.text(name))
        except json.JSONDecodeError:
            raise AssertionError(f"{name} is not JSON. It holds: {run.text(name)}") from None

    return read


@pytest.fixture
def statuses():
    """The status of each answer that the fund's API gave in a run."""
    return lambda run: [request["status"] for request in run.services.get("fund", {}).get("requests", [])]


@pytest.fixture
def check_daily():
    """Fails unless a parsed DAG's schedule is a cron string for every day at this time, in UTC."""

    def check(dag, time):
        schedule = str(dag.settings["schedule"])
        assert croniter.is_valid(schedule), f"The schedule is {schedule}, which is not a cron string."
        runs = croniter(schedule, datetime(2025, 1, 1, tzinfo=UTC), ret_type=datetime)
        year = [runs.get_next() for _ in range(365)]
        assert sorted({f"{run:%H:%M}" for run in year}) == [time], "These are the times of its runs."
        assert year[-1].year == 2025, "It does not run on every day of the year."
        assert dag.settings["timezone"] == "UTC"

    return check
