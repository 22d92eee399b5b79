from datetime import timedelta
from typing import NamedTuple

import pytest

from daglings.record import WORK_FOLDER, Run

LAST_LINE = "Sent to {{ recipient }}"


class Morning(NamedTuple):
    run: Run
    folder: str
    inbox: dict[str, bytes]


def report_lines(run, path):
    return [line.strip() for line in run.text(path).splitlines() if line.strip()]


def files_in(run, folder):
    return {name.removeprefix(folder): data for name, data in run.files.items() if name.startswith(folder)}


@pytest.fixture
def morning(submission, draw):
    """One case has a note and no archive yet. The other has an earlier day's files."""
    folder, names = draw.word(), sorted((draw.filename() for _ in range(2 + draw.case)), reverse=True)
    inbox = {name: f"rows of {name}\n".encode() for name in [*names, "unlisted.csv"]}
    conf = {"folder": f"{WORK_FOLDER}/{folder}", "files": names, "station": " ".join(draw.words(2))}
    data = {f"{folder}/inbox/{name}": rows for name, rows in inbox.items()}
    if draw.case:
        data |= {f"{folder}/archive/2024-01-02/old.csv": b"old", f"{folder}/reports/20240102.txt": b"old"}
    else:
        conf["note"] = f"The {draw.word()} road is closed"
    date = draw.date()
    run = submission.run(date=date, run_after=date + timedelta(days=3), conf=conf, data=data)
    return Morning(run, folder, inbox)


@pytest.fixture
def late_file(submission):
    conf = {"folder": WORK_FOLDER, "files": ["late.csv", "tides.csv"]}
    return submission.run(conf=conf, data={"inbox/tides.csv": b"rows\n"})


def check_a_file_that_arrived(submission):
    """A DAG that always fails must not pass a check that expects a failure."""
    conf = {"folder": WORK_FOLDER, "files": ["tides.csv"]}
    run = submission.run(conf=conf, data={"inbox/tides.csv": b"rows\n"})
    assert run.state == "success", "The run also fails when no file is missing."


@pytest.mark.points(2)
def test_the_archive(morning):
    """The listed files, and no others, are copied to the day's folder in the archive."""
    run, folder, inbox = morning
    archived = files_in(run, f"{folder}/archive/{run.date:%Y-%m-%d}/")
    assert sorted(archived) == sorted(run.conf["files"]), "These are the files in the day's folder."
    assert archived == {name: inbox[name] for name in archived}
    assert files_in(run, f"{folder}/inbox/") == inbox, "The inbox must stay as it was."


@pytest.mark.points(2)
def test_the_report(morning):
    """The report has the station, the day, the numbered files, any note, and the mail program's line."""
    run, folder, _ = morning
    expected = [f"Deliveries from {run.conf['station'].upper()} on {run.date:%Y-%m-%d}"]
    expected += [f"{number}. {name}" for number, name in enumerate(run.conf["files"], start=1)]
    expected += [f"Note: {run.conf['note']}"] if "note" in run.conf else []
    assert report_lines(run, f"{folder}/reports/{run.date:%Y%m%d}.txt") == [*expected, LAST_LINE]
    assert run.state == "success"


def test_the_defaults(submission):
    """A run that gives only `folder` reports that nothing arrived from Alder Creek. The DAG has no schedule."""
    run = submission.run(conf={"folder": WORK_FOLDER}, data={"inbox/unlisted.csv": b"rows\n"})
    expected = ["Deliveries from ALDER CREEK on 2025-03-14", "Nothing arrived", LAST_LINE]
    assert report_lines(run, "reports/20250314.txt") == expected
    assert run.state == "success"
    assert run.settings["schedule"] is None, "This is the DAG's schedule."


def test_a_missing_file_fails_the_run(submission, late_file):
    """If a listed file is missing, the run fails and there is no report."""
    assert late_file.state == "failed", "This is the run's state."
    assert list(files_in(late_file, "reports/")) == [], "These are the reports."
    check_a_file_that_arrived(submission)


def test_a_missing_file_is_tried_again(submission, late_file):
    """The task that needs a missing file is tried three times, 15 minutes apart."""
    failed = [task for task in late_file.tasks if task.state == "failed"]
    assert failed, "No task failed."
    assert failed[0].tries == 3, "This is the number of tries."
    assert failed[0].settings["retry_delay"] == 900, "These are the seconds between tries."
    check_a_file_that_arrived(submission)
