from datetime import timedelta

from croniter import croniter


def test_runs_six_evenings_a_week(submission, draw):
    """The DAG runs at 20:05 UTC from Monday to Saturday."""
    settings, start = submission.parse().settings, draw.date()
    schedule = str(settings["schedule"])
    assert croniter.is_valid(schedule), f"The schedule is {schedule}, which is not a cron string."
    runs = croniter(schedule, start, ret_type=type(start))
    days = [start + timedelta(days=number) for number in range(7)]
    expected = [f"{day:%a %d %b} 20:05" for day in days if day.isoweekday() != 7]
    assert [f"{runs.get_next():%a %d %b %H:%M}" for _ in expected] == expected
    assert runs.get_next() > start + timedelta(days=7), "There is a seventh run in the week."
    assert settings["timezone"] == "UTC"


def test_retries_once(submission):
    """`price` has one retry, ten minutes after it fails."""
    settings = submission.parse()["price"].settings
    assert settings["retries"] == 1
    assert settings["retry_delay"] == 600, "These are seconds."


def test_still_prices_metals(submission):
    """`price` still returns the price of `metals`."""
    run = submission.run(services={"fund": {"funds": {"metals": {"price": 4321.5}}}})
    assert run["price"].result == 4321.5
