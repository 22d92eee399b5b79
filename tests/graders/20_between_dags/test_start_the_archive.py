from datetime import timedelta

import pytest

ARCHIVE = """
from airflow.sdk import DAG, Param, task


@task
def store(ds=None, params=None):
    if params["rows"] == 0:
        raise ValueError("There is nothing to archive")
    print(f"Archived {params['rows']} rows of {params['site']} for {ds}")


with DAG(
    "gauge_archive",
    params={"site": Param("none", type="string"), "rows": Param(1, type="integer")},
):
    store()
"""


@pytest.fixture
def feed(submission):
    def run(site="willow_weir", rows=3, **inputs):
        return submission.run(
            dag_id="gauge_feed",
            other_dags=True,
            files={"gauge_archive.py": ARCHIVE},
            conf={"site": site},
            data={f"{site}.csv": b"06:00,1.42\n" * rows},
            **inputs,
        )

    return run


@pytest.fixture
def given(draw):
    """In the second case, the site is a code of digits."""
    date = draw.date() + timedelta(hours=6)
    return {
        "site": str(draw.number(1000, 9999)) if draw.case else draw.word(),
        "rows": draw.number(2, 9),
        "date": date,
        "run_after": date + timedelta(hours=3),
    }


def test_starts_one_run_for_the_same_date(feed, given):
    """After `count`, `archive` starts one run of `gauge_archive`, with your run's logical date."""
    run = feed(**given)
    assert "count" in run.waits_for("archive"), "`archive` must run after `count`."
    dates = [str(one.date) for one in run.runs_of("gauge_archive")]
    assert dates == [str(given["date"])], "These are the logical dates of the archive's runs."


def test_the_conf_keeps_its_types(feed, given):
    """The conf has `site` as text and `rows` as an integer."""
    confs = [one.conf for one in feed(**given).runs_of("gauge_archive")]
    assert confs == [{"site": given["site"], "rows": given["rows"]}], "This is the conf of each archive run."


def test_waits_without_a_worker(feed, given):
    """`archive` is deferred while the other run works, and then succeeds."""
    history = feed(**given)["archive"].history
    assert history == ["deferred", "success"], "These are the states that `archive` went through."


def test_fails_when_the_archive_fails(feed):
    """With no rows, the archive's run fails, and so does `archive`."""
    run = feed(rows=0)
    states = [one.state for one in run.runs_of("gauge_archive")]
    assert states == ["failed"], "These are the states of the archive's runs."
    assert run["archive"].state == "failed", "This is the state of `archive`."


def test_runs_an_archived_date_again(feed):
    """If `gauge_archive` already has the run for the date, that run is cleared and runs again."""
    run = feed(
        runs=[{"dag_id": "gauge_archive", "state": "success", "conf": {"site": "willow_weir", "rows": 3}}]
    )
    assert run["archive"].state == "success"
    printed = [one["store"].output for one in run.runs_of("gauge_archive")]
    assert printed == [["Archived 3 rows of willow_weir for 2025-03-14"]]
