"""Pipeline D and its package, run in the engine against the practice review service."""

import hashlib

import pytest

from daglings import engine
from daglings.course import Course
from daglings.course.practice import with_services
from daglings.record import COURSE_DATE, Inputs, Request

DAGS = Course.bundled().root / "dags"
HEADER = "gauge,level_m\n"


def run_dag(name, scenario=None, added_code="", date=None, **inputs):
    given = with_services(Inputs(date=date, services={"review": scenario or {}}, **inputs))
    files = {name: (DAGS / name).read_text(encoding="utf-8") + added_code}
    return engine.run(Request(dag_file=name, files=files, folder=str(DAGS), inputs=given))


def published(run):
    return {name.removeprefix("published/"): run.text(name) for name in run.files if "published/" in name}


def test_an_approval_publishes_what_the_reviewer_saw_and_a_retry_asks_once():
    scenario = {"decision": "approve", "after": 200, "comment": "Fine", "lost_replies": 1}
    run = run_dag("review_in_the_loop.py", scenario | {"earlier": [{"subject": "Old", "status": "rejected"}]})
    _, review = run.services["review"]["reviews"]
    assert (run["request_review"].tries, run["wait_for_review"].result) == (2, "Fine")
    assert run["wait_for_review"].history[0] == "up_for_reschedule"
    content = published(run)["reviewed_gauges.csv"]
    assert review["body"] == f"{content}\nSHA-256: {hashlib.sha256(content.encode()).hexdigest()}"


def test_a_run_that_goes_again_asks_again_only_if_any_part_of_the_file_changed():
    def key(last_row):
        readings = HEADER + "weir,1\n" * 20 + last_row
        change = f"import review.storage\nreview.storage.SAMPLE_READINGS = {readings!r}"
        run = run_dag("review_in_the_loop.py", {"decision": "approve"}, change, COURSE_DATE)
        return run.services["review"]["reviews"][0]["key"]

    assert key("ford,2") == key("ford,2") != key("ford,20")


@pytest.mark.parametrize(
    ("dag", "file"), [("review_in_the_loop.py", "READINGS"), ("review_in_airflow.py", "CHECKED")]
)
def test_a_file_that_changed_after_the_approval_is_not_published(dag, file):
    change = f"""
from review.storage import stored
publish.on_execute_callback = [lambda context: stored({file}).write_text("gauge,level_m")]
"""
    answers = {"approve": {"choose": "Approve"}, "audience": {"choose": "Everyone"}}
    run = run_dag(dag, {"decision": "approve"}, change, answers=answers if "airflow" in dag else {})
    assert (run.state, run["publish"].tries, published(run)) == ("failed", 1, {})
    assert "is not the file that was approved" in run["publish"].error.message


@pytest.mark.parametrize(("hours", "state"), [(7, "success"), (12, "failed")])
def test_an_outage_of_the_service_does_not_move_the_deadline(hours, state):
    outage = """
import itertools
from review.hooks import ReviewHook
def get_review(self, review_id, real=ReviewHook.get_review, looks=itertools.count()):
    if next(looks) == 5:
        raise ConnectionError("The service is down")
    return real(self, review_id)
ReviewHook.get_review = get_review
wait.poke_interval = 3600
"""
    run = run_dag("review_in_the_loop.py", {"decision": "approve", "after": hours * 3600}, outage)
    assert (run.state, run["wait_for_review"].tries) == (state, 1)


@pytest.mark.parametrize(
    ("scenario", "error"),
    [
        (
            {"decision": "reject", "comment": "Too high"},
            "AirflowFailException: The reviewer said no: Too high",
        ),
        ({"decision": "approve", "after": 9 * 3600}, "AirflowSensorTimeout"),
    ],
)
def test_nothing_is_published_without_an_approval_in_time(scenario, error):
    run = run_dag("review_in_the_loop.py", scenario, "wait.poke_interval = 3600")
    assert (run.state, run["wait_for_review"].tries, published(run)) == ("failed", 1, {})
    assert str(run["wait_for_review"].error).startswith(error)


def test_the_job_follows_the_saved_configuration():
    saved = {"flood": {"column": "level_m", "minimum": 2, "maximum": 50}}
    run = run_dag("review_on_the_loop.py", {"configurations": saved}, conf={"configuration": "flood"})
    assert published(run) == {"clean_gauges.csv": f"{HEADER}bridge,2.87\nestuary,41.5\n"}
    assert run["clean"].result == {"output": "clean_gauges.csv", "kept": 2, "dropped": 2}


def test_a_failure_in_the_body_of_a_200_fails_the_task():
    saved = {"gauges": {"column": "depth", "minimum": 0, "maximum": 1}}
    run = run_dag("review_on_the_loop.py", {"configurations": saved})
    assert (run.state, run["clean"].tries, published(run)) == ("failed", 1, {})
    assert "no column depth" in run["clean"].error.message


def test_three_answers_in_airflow():
    answers = {
        "set_limit": {"input": {"maximum": 2}},
        "approve": {"choose": "Approve"},
        "audience": {"choose": "Everyone"},
    }
    run = run_dag("review_in_airflow.py", answers=answers)
    assert (
        run["approve"]
        .rendered["body"]
        .startswith(f"Readings kept: 1. Readings dropped: 3.\n\n```\n{HEADER}weir,1.42\n")
    )
    assert published(run) == {"checked_gauges.csv": f"{HEADER}weir,1.42\n"}


@pytest.mark.parametrize(
    ("approve", "state", "kept"),
    [({"choose": "Approve"}, "success", "success"), ({"never": True}, "failed", "upstream_failed")],
)
def test_silence_never_publishes(approve, state, kept):
    run = run_dag("review_in_airflow.py", answers={"approve": approve})
    assert (run.state, run["keep_internal"].state, published(run)) == (state, kept, {})
    assert run["clean"].result["kept"] == 2
