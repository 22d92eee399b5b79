from datetime import timedelta

import pytest

from daglings.grading.submission import Mistake

SAME_EVENT = (
    "Both reports read the same event. `inlet_events` has all the events of an asset. "
    "The event that started a run is in `triggering_asset_events`."
)


@pytest.fixture
def saved(draw):
    """The site and the date of two runs of the feed. The second is for an older day."""
    date = draw.date()
    return [(draw.word(), date), (draw.word(), date - timedelta(days=draw.number(3, 20)))]


@pytest.fixture
def run(submission, saved):
    (site, date), (other_site, other_date) = saved
    # Both runs start at once, so both events exist before the first report starts.
    again = {"date": other_date, "conf": {"site": other_site}}
    dates = {"date": date, "run_after": date + timedelta(days=2)}
    return submission.run(dag_id="gauge_feed", conf={"site": site}, runs=[again], **dates)


def test_the_event_has_the_site_and_the_day(run, saved):
    """`save` makes one event, whose extra has the site and the day."""
    site, date = saved[0]
    extras = [event.extra for event in run["save"].asset_events]
    assert extras == [{"site": site, "day": f"{date:%Y-%m-%d}"}], "These are the extras of its events."


def test_each_report_is_for_its_own_event(run, saved):
    """The feed runs twice at the same time, and each event starts a report for its own site and day."""
    printed = [report["report"].output for report in run.runs_of("flood_report")]
    expected = sorted([f"Report for {site} on {date:%Y-%m-%d}"] for site, date in saved)
    # Either event may be the latest, so no wrong variant can be matched with this mistake.
    if printed in ([one, one] for one in expected):
        raise Mistake(f"Both reports printed `{printed[0][0]}`.", SAME_EVENT)
    assert sorted(printed) == expected
