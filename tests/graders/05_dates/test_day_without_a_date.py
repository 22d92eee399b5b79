from datetime import UTC, datetime, timedelta


def lines(day):
    return [f"Publishing {day:%Y-%m-%d}", f"Comparing with {day - timedelta(days=1):%Y-%m-%d}"]


def test_falls_back_on_run_after(submission, draw):
    """With no logical date, the day is that of `run_after`."""
    due = datetime(2024, draw.number(2, 12), 1, 23, 50, tzinfo=UTC)
    assert submission.run(date=None, run_after=due)["publish"].output == lines(due)


def test_the_logical_date_comes_first(submission, draw):
    """A run that is triggered late for an old day publishes the old day."""
    date = draw.date()
    run = submission.run(date=date, run_after=date + timedelta(days=9))
    assert run["publish"].output == lines(date)
