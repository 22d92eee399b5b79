import re
from datetime import timedelta

import pytest

from daglings.grading.submission import Mistake

ONE_DAY = (
    "The report names one day, but its run has several events. They waited until the rainfall was updated too. "
    "Use every event in the list."
)
OTHER_DAY = (
    "The report names a day that none of its events is for. The time of an event or of a run does not say "
    "which day was saved. Read the day from each event's `extra`."
)
NOT_SORTED = "The days are right, but not in order. The list of events has no fixed order, so sort the days."


@pytest.fixture
def dates(draw):
    """Oldest first. The levels of the last fail the check. With fewer, a random order would often be right."""
    first = draw.date()
    return [first + timedelta(days=days) for days in range(6)]


@pytest.fixture
def run(submission, dates):
    # Two runs of a DAG cannot have one logical date, so the repeated day has another hour.
    runs = [
        {"date": date} for date in (dates[4], dates[0], dates[3], dates[1], dates[2] + timedelta(hours=9))
    ]
    runs += [{"date": dates[5], "conf": {"level": -9.9}}, {"dag_id": "rain_feed"}]
    runs += [{"dag_id": name, "date": dates[5] + timedelta(days=1)} for name in ("gauge_feed", "rain_feed")]
    runs = [one | {"after": 600 * place} for place, one in enumerate(runs, 1)]
    return submission.run(dag_id="gauge_feed", date=dates[2], runs=runs, timeout=30)


def extras_of(feed):
    return [event.extra for task in feed.tasks for event in task.asset_events]


def test_only_checked_levels_make_an_event(run, dates):
    """A run of `gauge_feed` makes one event if `check` succeeds, and none if it fails."""
    (failed,) = [feed for feed in run.runs_of("gauge_feed") if feed.date == dates[-1]]
    assert failed["check"].state == "failed", "This is `check` in the run with a negative level."
    assert extras_of(failed) == [], "These are the extras of the events in the run with a negative level."
    assert extras_of(run) == [{"day": f"{run.date:%Y-%m-%d}"}], "These are the extras in a good run."
    assert "save" in run.waits_for("check"), "`check` must run after `save`."


def test_reports_every_waiting_day(run, dates):
    """The rainfall comes after seven runs of `gauge_feed`. One report names each checked day once, oldest first."""
    printed = [report["report"].output for report in run.runs_of("flood_report")]
    # The last report is for a later day.
    printed = printed[:-1] or printed
    days = [f"{date:%Y-%m-%d}" for date in dates[:-1]]
    expected = "New days: " + ", ".join(days)
    # These mistakes print other days in each run, so no wrong variant can be matched with them.
    named = re.findall(r"\d{4}-\d\d-\d\d", str(printed))
    evidence = f"`report` named {', '.join(named)}. It should print `{expected}`."
    if named and set(named).isdisjoint(f"{date:%Y-%m-%d}" for date in dates):
        raise Mistake(evidence, OTHER_DAY)
    if len(named) == 1 or (named != days and sorted(named) == days):
        raise Mistake(evidence, ONE_DAY if len(named) == 1 else NOT_SORTED)
    assert printed == [[expected]]


def test_the_next_report_has_only_its_own_day(run, dates):
    """Both feeds then run for one more day. The second report names only that day."""
    printed = [report["report"].output for report in run.runs_of("flood_report")]
    assert printed[1:] == [[f"New days: {dates[-1] + timedelta(days=1):%Y-%m-%d}"]]


def test_a_manual_report_has_no_days(submission):
    """In a run that is started by hand, `report` prints `New days: none`."""
    run = submission.run(dag_id="flood_report", other_dags=True)
    assert run["report"].output == ["New days: none"]
