import math

import pytest

from daglings.grading.submission import Mistake

BY_CHANCE = (
    "The limit was met in this run, but only by chance. With back-off, each wait is between its base value and "
    "twice that value, and it differs from run to run."
)


def minutes(seconds):
    """Rounded, since the time that Airflow itself takes is not part of a recorded wait."""
    return round(seconds / 60)


def possible_waits(fetch, jitter):
    """The minutes before each retry, if every wait is `jitter` times its base value. Empty with no back-off."""
    settings = fetch.settings
    factor = settings["retry_exponential_backoff"]
    factor = 2 if factor is True else factor
    if factor in (0, 1):
        return []
    limit = settings.get("max_retry_delay") or math.inf
    return [
        min(jitter * settings["retry_delay"] * factor**earlier, limit) / 60
        for earlier in range(settings["retries"])
    ]


def after_faults(submission, count):
    return submission.run(services={"fund": {"faults": [503] * count}})["fetch"]


@pytest.fixture
def site_stays_down(submission):
    return submission.run(services={"fund": {"always": 503}})["fetch"]


def test_the_first_retry(submission):
    """After one fault, `fetch` succeeds at most 2 minutes later."""
    fetch = after_faults(submission, 1)
    assert fetch.history == ["up_for_retry", "success"], "These are the states in which its tries ended."
    assert minutes(fetch.waited) <= 2, "These are the minutes until the first retry."
    if (waits := possible_waits(fetch, jitter=2)) and waits[0] > 2:
        raise Mistake(f"The first wait can be as long as {waits[0]:g} minutes.", BY_CHANCE)


def test_keeps_trying(site_stays_down):
    """While the site is down, `fetch` keeps trying for at least 30 minutes."""
    assert minutes(site_stays_down.waited) >= 30, "These are the minutes from the first try to the last."
    if (waits := possible_waits(site_stays_down, jitter=1)) and sum(waits) < 30:
        raise Mistake(f"The waits can add up to only {sum(waits):g} minutes.", BY_CHANCE)


def test_the_number_of_tries(site_stays_down):
    """`fetch` fails after at most 7 tries."""
    assert site_stays_down.state == "failed"
    assert site_stays_down.tries <= 7, "This is the number of tries."


def test_the_longest_wait(submission, site_stays_down):
    """No wait is longer than 10 minutes."""
    # Airflow's jitter is the same for the same task, date and try, so the two runs differ only by the last wait.
    one_try_fewer = after_faults(submission, max(0, site_stays_down.tries - 2))
    last_wait = minutes(site_stays_down.waited - one_try_fewer.waited)
    assert last_wait <= 10, "These are the minutes before the last try."
    if (waits := possible_waits(site_stays_down, jitter=2)) and max(waits) > 10:
        raise Mistake(f"The last wait can be as long as {max(waits):g} minutes.", BY_CHANCE)
