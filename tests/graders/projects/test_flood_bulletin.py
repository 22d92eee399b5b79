import shlex
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import pytest

from daglings.record import WORK_FOLDER, Run

SCRIPT = """
if [ "$#" -ne 2 ]; then echo "Expected 2 arguments, and got $#" >&2; exit 2; fi
if [ "$BOARD_PASSWORD" != {password} ]; then echo "BOARD_PASSWORD is missing or wrong" >&2; exit 1; fi
if [ "$2" = "middle reach" ]; then echo "The board refuses middle reach" >&2; exit 1; fi
printf '%s\\n' "$2" >> "$1"
"""
SECRET = "sluice4821"
BOARD = "flood board.txt"
ODD_NAMES = ["miller's ford", '"old" $HOME weir', "$(echo mill) race", "st. olaf"]


class Day(NamedTuple):
    run: Run
    bulletin: dict


def run_with(submission, levels, day="2025-03-13", data=None, **inputs):
    password = f"{SECRET} $x'"
    readings = {
        f"readings/{day}/{station}.csv": "".join(f"{hour:02}:00,{one}\n" for hour, one in enumerate(values))
        for station, values in levels.items()
    }
    return submission.run(
        files={"post_alert.sh": SCRIPT.format(password=shlex.quote(password))},
        connections={
            "flood_board": {"conn_type": "generic", "host": f"{WORK_FOLDER}/{BOARD}", "password": password}
        },
        data={name: text.encode() for name, text in (readings | (data or {})).items()},
        **inputs,
    )


def alerts(run):
    return sorted(run.files.get(BOARD, b"").decode(errors="replace").splitlines())


@pytest.fixture
def day(submission, draw):
    """One case has a logical date, and a param that overrides the variable. The other is a rerun with neither."""
    date, level = draw.date(), draw.number(4, 8) + 0.5
    name, (high, equal, low, dry) = f"{date - timedelta(days=1):%Y-%m-%d}", draw.words(4)
    levels = {high: [9.5, draw.number(10, 19) + 0.25, 1.0], equal: [level, 0.5], low: [1.25, level - 1]}
    levels[dry] = [-0.5, -0.25]
    data = {f"readings/{date:%Y-%m-%d}/today.csv": "00:00,50.0\n"}
    if draw.case:
        data[f"bulletins/{name}.json"] = '{"day": "an earlier run"}'
        inputs = {"date": None, "run_after": date, "variables": {"flood_level": str(level)}}
    else:
        inputs = {"date": date, "run_after": date + timedelta(days=3), "variables": {"flood_level": "1"}}
        inputs["conf"] = {"alert_level": level}
    highest = {station: max(values) for station, values in levels.items()}
    run = run_with(submission, levels, name, data, **inputs)
    return Day(run, {"day": name, "alert_level": level, "highest": highest})


@pytest.fixture
def odd_day(submission):
    return run_with(submission, {name: [7.5] for name in ODD_NAMES}, conf={"alert_level": 0})


def test_the_schedule(submission, check_daily):
    """The DAG runs every day at 06:30 UTC."""
    check_daily(submission.parse(), "06:30")


@pytest.mark.points(2)
def test_the_bulletin(day, json_file):
    """The bulletin is for the day before, with or without a logical date, and has the right levels."""
    assert json_file(day.run, f"bulletins/{day.bulletin['day']}.json") == day.bulletin


@pytest.mark.points(2)
def test_the_alerts(day):
    """Each station at or above the alert level gets one alert, and the password is left nowhere."""
    run, bulletin = day
    expected = [name for name, level in bulletin["highest"].items() if level >= bulletin["alert_level"]]
    assert alerts(run) == sorted(expected), "These are the alerts on the board."
    assert run.state == "success"
    places = {"an XCom": [task.xcom for task in run.tasks], "a file": run.files}
    places["a task's output"] = [task.output for task in run.tasks]
    for place, kept in places.items():
        is_leaked = SECRET in str(kept)
        assert not is_leaked, f"The password is in {place}."


def test_zero_is_a_level(odd_day, json_file):
    """An `alert_level` of 0 is used like any other."""
    assert json_file(odd_day, "bulletins/2025-03-13.json")["alert_level"] == 0, "This is `alert_level`."


def test_names_stay_names(odd_day):
    """A station's name reaches the script unchanged."""
    assert alerts(odd_day) == sorted(ODD_NAMES), "These are the alerts on the board."


@pytest.mark.parametrize("level", ["2", -0.5])
def test_a_bad_level_is_refused(submission, level):
    """Airflow refuses a run whose `alert_level` is text or a negative number."""
    run = submission.run(conf={"alert_level": level}, may_break=True)
    assert (run.error.type if run.error else "the run started") == "ParamValidationError"


def test_a_day_with_no_readings(submission, json_file):
    """A day in January 2025 has no readings, no param and no variable. Its bulletin is empty, with the level 3."""
    run = run_with(submission, {}, date=datetime(2025, 1, 3, tzinfo=UTC))
    expected = {"day": "2025-01-02", "alert_level": 3, "highest": {}}
    assert json_file(run, "bulletins/2025-01-02.json") == expected
    assert alerts(run) == [], "These are the alerts on the board."
    assert run.state == "success"


def check_an_ordinary_day(submission):
    """A DAG that always fails must not pass a check that expects a failure."""
    run = run_with(submission, {"alder": [8.0]})
    assert run.state == "success", "The run also fails on an ordinary day."


def test_a_damaged_file_fails_the_run(submission):
    """If a level is not a number, the run fails, with no bulletin and no alert."""
    run = run_with(submission, {"alder": [8.0], "willow": [1.5, "n/a", 2.0]})
    assert run.state == "failed", "This is the run's state."
    assert [name for name in run.files if name.startswith("bulletins/")] == []
    assert alerts(run) == [], "These are the alerts on the board."
    check_an_ordinary_day(submission)


def test_a_refused_alert_fails_the_run(submission):
    """If the script fails for one station, the run fails."""
    run = run_with(submission, {"alder": [8.0], "middle reach": [7.0], "willow": [6.0]})
    assert run.state == "failed", "The script fails for middle reach. This is the run's state."
    check_an_ordinary_day(submission)
