"""The review service, over real HTTP."""

import contextlib
import socket
import sqlite3

import pytest
import requests
import time_machine

from daglings.course.practice import Endpoint, calls, service_page
from daglings.course.practice.hosting import Hosted

SETTINGS = {"column": "level", "minimum": 0, "maximum": 5}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "work/staging").mkdir(parents=True)
    return tmp_path / "work"


@pytest.fixture
def serve(folder, monkeypatch):
    """Starts the service with a scenario, and gives a function that calls it."""
    monkeypatch.setattr(calls, "_open", {})
    with contextlib.ExitStack() as stack:

        def start(**scenario):
            hosted = Hosted("review", folder, scenario)
            hosted.start()
            stack.callback(hosted.stop)

            def call(method, path, json=None, headers=None, **options):
                address = service_page(hosted.endpoint).address + path
                headers = {"Connection": "close"} | (headers or {})
                return requests.request(method, address, json=json, headers=headers, timeout=120, **options)

            return call

        yield start


def job(folder, **changes):
    storage = {"path": str(folder / "staging")}
    return {"settings": SETTINGS, "storage": storage, "input": "in.csv", "output": "out.csv"} | changes


def test_a_configuration_outlives_the_service(serve):
    assert serve()("PUT", "api/configurations/gauges", SETTINGS).ok
    again = serve()
    assert again("GET", "api/configurations/gauges").json() == SETTINGS
    assert again("GET", "api/configurations/other").status_code == 404


def test_a_key_opens_one_review_and_a_decision_is_final(serve):
    call = serve()
    bodies = [{"subject": "a", "key": "k'; --"}, {"subject": "b", "key": "k'; --"}, {"subject": "c"}]
    assert [call("POST", "api/reviews", body).json()["id"] for body in bodies] == [1, 1, 2]
    assert [one.what for one in calls.still_open()] == ["Review: a", "Review: c"]
    assert call("GET", "api/reviews/1/decision").status_code == 404
    assert call("POST", "api/reviews/1/decision", {"status": "rejected"}).ok
    assert call("POST", "api/reviews/1/decision", {"status": "approved"}).status_code == 409
    assert call("GET", "api/reviews/1/decision").json()["status"] == "rejected"
    assert call("GET", f"api/reviews/{10**30}").status_code == 404


@pytest.mark.parametrize(
    ("decision", "status"), [("approve", "approved"), ("reject", "rejected"), ("never", "pending")]
)
def test_the_scripted_reviewer_takes_its_time(serve, decision, status):
    call = serve(decision=decision, after=3600)
    with time_machine.travel(1_700_000_000) as clock:
        call("POST", "api/reviews", {"subject": "a"})
        assert call("GET", "api/reviews/1").json()["status"] == "pending"
        clock.shift(3601)
        assert call("GET", "api/reviews/1").json()["status"] == status


def test_a_job_filters_the_stored_file(serve, folder):
    (folder / "staging/in.csv").write_text(
        '\ufeffname,level\n"a, b",5\nc,5.1\n\nd,-1\ne,0\n', encoding="utf-8"
    )
    reply = serve()("POST", "api/jobs", job(folder)).json()
    assert reply == {"status": "success", "output": "out.csv", "kept": 2, "dropped": 2}
    assert (folder / "staging/out.csv").read_text() == 'name,level\n"a, b",5\ne,0\n'


@pytest.mark.parametrize(
    ("content", "changes", "error"),
    [
        (b"level\n1\nhigh\n", {}, "Line 3 has no number"),
        (b"depth\n1\n", {}, "no column level"),
        (b"level\n\xff\n", {}, "can't decode"),
        (b"level\n1\n", {"input": "other.csv"}, "no other.csv"),
        (b"level\n1\n", {"output": "../out.csv"}, "outside the storage"),
        (b"level\n1\n", {"storage": {"path": ".."}}, "cannot reach"),
    ],
)
def test_a_failed_job_is_a_200_and_writes_nothing(serve, folder, content, changes, error):
    (folder / "staging/in.csv").write_bytes(content)
    reply = serve()("POST", "api/jobs", job(folder, **changes))
    assert (reply.status_code, reply.json()["status"]) == (200, "failure")
    assert error in reply.json()["error"]
    assert sorted(path.name for path in folder.rglob("*")) == ["in.csv", "staging"]


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ({"json": SETTINGS | {"column": "x" * 100_000}}, 413),
        ({"json": SETTINGS | {"minimum": 9}}, 422),
        ({"json": None, "data": b"{"}, 422),
    ],
)
def test_what_is_refused_changes_nothing(serve, options, status):
    call = serve(configurations={})
    assert call("PUT", "api/configurations/a", **{"json": SETTINGS} | options).status_code == status
    assert call("GET", "api/configurations/a").status_code == 404


@pytest.mark.parametrize("change", [{"name": "a/b"}, {"minimum": "nan"}, {"maximum": "-1"}, {"column": " "}])
def test_the_page_explains_a_bad_configuration(serve, change):
    reply = serve()("POST", "configurations", data={"name": "a", **SETTINGS} | change)
    assert (reply.status_code, "Not saved" in reply.text) == (422, True)


def test_a_store_from_0_2_0_opens_and_the_page_shows_each_reviews_run_and_times(serve, folder):
    with contextlib.closing(sqlite3.connect(folder.with_name("work-review.sqlite"))) as store:
        store.executescript("""
            CREATE TABLE reviews (
                id INTEGER PRIMARY KEY, key TEXT UNIQUE, subject TEXT NOT NULL, body TEXT NOT NULL,
                status TEXT NOT NULL DEFAULT 'pending', comment TEXT NOT NULL DEFAULT '', opened REAL NOT NULL);
            INSERT INTO reviews VALUES
                (1, 'dag/run_1/ask/-1', 'Old', '', 'rejected', '', 0), (2, NULL, 'Open', '', 'pending', '', 60);
        """)
    with time_machine.travel(7200, tick=False):
        serve()("POST", "reviews/2", data={"status": "approved"})
    page = serve()("GET", "").text
    assert "Key: dag/run_1/ask/-1" in page
    assert "Asked 1970-01-01 00:00:00 UTC." in page
    assert "Asked 1970-01-01 00:01:00 UTC, approved 1970-01-01 02:00:00 UTC." in page


def test_a_comment_on_a_review_that_somebody_else_decided_is_shown_again(serve):
    call = serve(earlier=[{"subject": "a", "status": "approved"}])
    reply = call("POST", "reviews/1", data={"status": "rejected", "comment": "<b>Too high"})
    assert (reply.status_code, "Your comment was: &lt;b&gt;Too high" in reply.text) == (409, True)


def test_only_its_owner_can_read_the_store(serve, folder):
    store = folder.with_name("work-review.sqlite")
    store.touch(mode=0o644)
    assert serve()("GET", "api/reviews").ok
    assert store.stat().st_mode & 0o077 == 0


def test_a_service_keeps_its_secret_if_its_port_is_taken(folder):
    with socket.create_server(("127.0.0.1", 0)) as other:
        wanted = Endpoint(other.getsockname()[1])
        hosted = Hosted("review", folder, {}, wanted)
    hosted.start()
    hosted.stop()
    assert (hosted.port != wanted.port, hosted.endpoint.page_key) == (True, wanted.page_key)


def test_a_task_that_builds_its_own_url_needs_no_secret(run_body):
    body = """
        @task
        def ask():
            import requests
            from airflow.sdk import BaseHook
            service = BaseHook.get_connection("review_service")
            return requests.post(f"http://{service.host}:{service.port}/api/reviews", json={"subject": "?"}).json()
        url = "http://{{ conn.review_service.host }}:{{ conn.review_service.port }}/api/reviews/1"
        fetch = "import sys, urllib.request as web; print(web.urlopen(sys.argv[1]).status)"
        ask() >> BashOperator(task_id="look", bash_command=f"{sys.executable!r} -c {fetch!r} {url}")
    """
    run = run_body(body)
    assert (run["ask"].result["id"], run["look"].result) == (1, "200")
