import csv
import math
import re
from datetime import timedelta
from typing import NamedTuple

import pytest

from daglings.record import COURSE_DATE, Run

MINUTE = 60
SECONDS = 30
LOCATION = "released.csv"
HEADER = "station,rain_mm\n"
COMPLETE = f"{HEADER}alder,4.5\nEND\n"


class Release(NamedTuple):
    run: Run
    readings: list[tuple[str, float]]
    location: str
    separator: str


def questions(run):
    return [task for task in run.tasks if "HITLOperator" in task.lineage]


def frees_its_worker(task):
    """A task that is not a sensor can wait with retries."""
    ways = (
        {"up_for_reschedule", "deferred"}
        if "poke_interval" in task.settings
        else {"up_for_retry", "deferred"}
    )
    return bool(ways & set(task.history))


def seconds_between_checks(task):
    settings = task.settings
    if "deferred" in task.history:
        return settings.get("poke_interval", 0)
    if settings.get("exponential_backoff"):
        return settings["max_wait"] or math.inf
    if "poke_interval" in settings:
        return settings["poke_interval"]
    if settings["retry_exponential_backoff"]:
        return settings.get("max_retry_delay") or math.inf
    return settings["retry_delay"]


def updates_the_asset(run):
    """A task updates its outlets when it succeeds. A record holds an asset as Python writes it."""
    outlets = [task.settings.get("outlets") for task in run.tasks if task.state == "success"]
    return "released_rain" in re.findall(r"\bname='(\w+)'", str(outlets))


def run_with(
    submission,
    versions,
    choice,
    minutes,
    date=COURSE_DATE,
    location=LOCATION,
    separator=",",
    store="weather_store",
):
    """`versions` is the file's text from each minute on. The reviewer answers after `minutes`."""
    options = {"header": True, "sep": separator}
    entry = {"file_format": "csv", "connection": store, "location": location}
    entry |= {"load_options": options, "save_options": options}
    files = [
        {"name": f"rain-{date:%Y-%m-%d}.csv", "after": minute * MINUTE, "text": text}
        for minute, text in versions.items()
    ]
    answer = {"choose": choice, "after": minutes * MINUTE}
    return submission.run(
        date=date,
        run_after=date + timedelta(days=3),
        variables={"rain_catalog": {"entries": {"released_rain": entry}}},
        services={"deliveries": {"files": files}},
        answers={task.task_id: answer for task in questions(submission.parse())},
        timeout=SECONDS,
    )


@pytest.fixture
def release(submission, draw):
    """The file is complete early in one case, and just in time in the other. It is replaced during the review."""
    first, *others = sorted(draw.words(2 + draw.case), reverse=True)
    readings = [(first, 0.0), *((name, draw.number(1, 40) + 0.5) for name in others)]
    start = f"{HEADER}{first},0.0\nWEST END,\n"
    whole = start + "".join(f"{name},{rain}\n" for name, rain in readings[1:]) + ("END\n", "END")[draw.case]
    ready = (21, 169)[draw.case]
    versions = {2: "", 9: start, ready: whole, ready + 60: f"{HEADER}replaced,99.5\nEND\n"}
    location, separator = draw.filename(), ",;"[draw.case]
    run = run_with(submission, versions, "Approve", 235, draw.date(), location, separator)
    return Release(run, readings, location, separator)


@pytest.fixture
def rejected(submission):
    return run_with(submission, {0: COMPLETE}, "Reject", 10)


def check_stopped(run):
    assert run.state == "failed", "This is the run's state."
    assert LOCATION not in list(run.files), "These are the files after the run."
    is_updated = updates_the_asset(run)
    assert not is_updated, "The asset `released_rain` was updated."


def test_the_wait_holds_no_worker(release):
    """The DAG checks for the file at least every 10 minutes, and holds no worker slot between checks."""
    waiting = [task for task in release.run.tasks if task.waited and task not in questions(release.run)]
    assert waiting, "No task gave up its worker slot while it waited for the file."
    is_held = not all(map(frees_its_worker, waiting))
    assert not is_held, "A task held its worker slot while it waited for the file."
    longest = max(map(seconds_between_checks, waiting))
    assert longest < math.inf, "With back-off, the time between checks grows with no limit."
    assert longest <= 10 * MINUTE, "These are the seconds between checks."


def test_the_question(release):
    """The reviewer is asked once, and the subject has the number of readings and the day."""
    asked = [task for task in questions(release.run) if task.tries]
    expected = f"Release {len(release.readings)} readings for {release.run.date:%Y-%m-%d}?"
    assert [task.rendered.get("subject") for task in asked] == [expected], "These are the questions."


@pytest.mark.points(3)
def test_the_release(release):
    """After an approval within 4 hours, the readings that were approved are saved where the catalog says."""
    header, *rows = csv.reader(release.run.text(release.location).splitlines(), delimiter=release.separator)
    assert header == ["station", "rain_mm"]
    assert [(name, float(rain) if rain else None) for name, rain in rows] == release.readings
    assert release.run.state == "success"


def test_the_asset(release, rejected):
    """The asset `released_rain` is updated after an approval, and not after a rejection."""
    updated = {"approved": updates_the_asset(release.run), "rejected": updates_the_asset(rejected)}
    assert updated == {"approved": True, "rejected": False}, "This is whether each run updated the asset."


def test_a_failed_save_updates_nothing(submission):
    """The catalog names a connection that does not exist. The run fails, and the asset is not updated."""
    run = run_with(submission, {0: COMPLETE}, "Approve", 10, store="missing_store")
    check_stopped(run)
    is_asked = any(task.tries for task in questions(run))
    # An answer may also test the connection before it asks.
    assert is_asked or "missing_store" in str([task.error for task in run.tasks]), (
        "The run failed for another reason, before the reviewer was asked."
    )


def test_a_rejection_fails_the_run(rejected):
    """A rejection fails the run. The reviewer is asked once, and nothing is released."""
    check_stopped(rejected)
    assert sum(task.tries for task in questions(rejected)) == 1, "This is how often the reviewer was asked."


def test_a_late_answer_fails_the_run(submission):
    """An approval after more than 4 hours is too late. The run fails, and nothing is released."""
    run = run_with(submission, {0: COMPLETE}, "Approve", 245)
    check_stopped(run)
    assert sum(task.tries for task in questions(run)) == 1, "This is how often the reviewer was asked."


def test_a_late_file_fails_the_run(submission):
    """If the file is not complete after 3 hours, the run fails and nobody is asked."""
    run = run_with(submission, {100: HEADER, 195: COMPLETE}, "Approve", 1)
    check_stopped(run)
    assert sum(task.tries for task in questions(run)) == 0, "This is how often the reviewer was asked."
    has_waited = sum(task.waited for task in run.tasks) >= 160 * MINUTE
    assert has_waited, "The run failed long before the 3 hours had passed."
