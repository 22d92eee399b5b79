import json
import re
from datetime import timedelta

import pytest
from croniter import croniter


@pytest.fixture
def readings(draw):
    """In the second case, no level is high."""
    levels = [0.4, 1.99] if draw.case else [3.1, 1.99, 2.0, draw.number(21, 30) / 10]
    return [{"site": draw.word(), "level": level} for level in levels]


@pytest.fixture
def run(submission, draw, readings):
    date = draw.date()
    data = {f"delivery_{date:%Y-%m-%d}.json": json.dumps(readings).encode()}
    dates = {"date": date, "run_after": date + timedelta(days=3)}
    return submission.run(dag_id="gauge_levels", other_dags=True, data=data, **dates)


def updated_by(run):
    return [event.asset for task in run.tasks for event in task.asset_events]


def test_gauge_levels_saves_the_days_delivery(run, readings):
    """`gauge_levels` is scheduled at 06:00, and saves the delivery of its run's day."""
    assert run.state == "success"
    assert json.loads(run.text("gauge_levels.json")) == readings
    # A record holds a timetable as Python writes it.
    cron = re.sub(r".*expression='(.*?)', timezone='UTC'.*", r"\1", str(run.settings["schedule"]))
    is_at_six = croniter.is_valid(cron) and croniter.expand(cron) == croniter.expand("0 6 * * *")
    assert is_at_six, f"The schedule is {cron}."


def test_the_update_starts_high_levels(run):
    """The update of the asset `gauge_levels` starts one run of `high_levels`."""
    causes = [[event.asset for event in one.triggering_events] for one in run.runs_of("high_levels")]
    assert causes == [["gauge_levels"]], "For each run of `high_levels`, these assets started it."


def test_high_levels_saves_the_high_readings(run, readings):
    """`high_levels` saves the readings of 2.0 or more, and updates its own asset."""
    updates = [updated_by(one) for one in run.runs_of("high_levels")]
    assert updates == [["high_levels"]], (
        "For each run of `high_levels`, these are the assets that it updated."
    )
    assert json.loads(run.text("high_levels.json")) == [one for one in readings if one["level"] >= 2]
