"""What passes in the engine works on a real scheduler: the same states, rendered fields and results."""

import contextlib
import json
import re
import shutil
import smtplib
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote, urljoin, urlsplit

import psutil
import pytest
import requests
from msgspec.structs import replace

from daglings import engine, project
from daglings.course import Course
from daglings.course.copies import hand_out
from daglings.course.dag_files import request_for
from daglings.files import write_atomically
from daglings.record import COURSE_DATE, WORK_FOLDER, Inputs, Request

pytestmark = [pytest.mark.system, pytest.mark.xdist_group("real_scheduler")]

COURSE = Course.bundled()
CAPSTONE = COURSE.exercise("capstone")
FILES = {path.stem: Path("dags", path.name) for path in sorted(COURSE.root.glob("dags/*.py"))}
# The flood alerts are two DAGs, and have a test of their own.
FILES = {name: path for name, path in FILES.items() if "teradata" not in name and name != "flood_alerts"}
FILES["capstone"] = CAPSTONE.path / CAPSTONE.main_file
# DAGs on which Airflow's own `dag.test()` differs from a scheduler, or hides a cause.
EDGES = Path(__file__).with_name("dags")
SLOW_FILE = "edge_slow_import.py"
WAITING_RUN = "dags/review_in_the_loop/dagRuns/waiting"
ANSWERS = {
    "approve": {"choose": "Approve"},
    "set_limit": {"choose": "OK", "input": {"maximum": 50}},
    "audience": {"choose": "Everyone"},
}
# Who answered, and when, is not the same person or moment.
PERSONAL = {"responded_at", "responded_by_user"}


class Airflow:
    def __init__(self, process, root):
        self.process, self.root = process, root
        self.shown = {}
        for line in process.stdout:
            if "Ctrl-C" in line:
                break
            if line.startswith("  "):
                self.shown[line[:20].strip()] = line[20:].strip()
        self.session = requests.Session()
        self.session.trust_env = False
        login = {"username": self.shown["Username"], "password": self.shown["Password"]}
        token = self.session.post(f"{self.shown['Airflow']}/auth/token", json=login).json()["access_token"]
        self.session.headers["Authorization"] = f"Bearer {token}"

    def call(self, method, path, body=None):
        response = self.session.request(method, f"{self.shown['Airflow']}/api/v2/{path}", json=body)
        assert response.ok, response.text
        return response.json()

    def family(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def act_as_the_reviewer(self, run):
        for task in self.call("GET", f"{run}/taskInstances?state=awaiting_input")["task_instances"]:
            answer = ANSWERS[task["task_id"]]
            body = {"chosen_options": [answer["choose"]], "params_input": answer.get("input", {})}
            self.call("PATCH", f"{run}/taskInstances/{task['task_id']}/-1/hitlDetails", body)
        service = self.shown["Review service"]
        for review in self.session.get(f"{service}api/reviews").json():
            if review["status"] == "pending":
                form = {"status": "approved", "comment": "Fine"}
                self.session.post(f"{service}reviews/{review['id']}", data=form).raise_for_status()


def until(condition):
    deadline = time.monotonic() + 900
    while not (found := condition()):
        assert time.monotonic() < deadline, "Airflow never got there"
        time.sleep(1)
    return found


def replace_once(file, old, new):
    before, after = file.read_text().split(old)
    file.write_text(before + new + after)


@contextlib.contextmanager
def started(root):
    command = [sys.executable, "-m", "daglings", "airflow", "--port=0"]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) as process:
        try:
            airflow = Airflow(process, root)
            with airflow.session:
                yield airflow
            family = airflow.family()
        finally:
            process.terminate()
            process.communicate()
    assert process.returncode == 0
    assert [one for one in family if one.is_running()] == []


@pytest.fixture(scope="module")
def root():
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        hand_out(COURSE, root)
        # The sensor would notice each approval up to a minute late. Now it is also due as Airflow starts again.
        poke = "poke_interval=timedelta"
        replace_once(root / FILES["review_in_the_loop"], f"{poke}(minutes=1)", f"{poke}(seconds=5)")
        yield root


@pytest.fixture(scope="module")
def first_start(root):
    """Airflow ends while a run waits for its review. Returns the task's link, and the address that was shown."""
    others = {file: file.read_bytes() for file in root.glob("dags/*.py") if file.stem != "review_in_the_loop"}
    for file in others:
        file.unlink()
    task = f"{WAITING_RUN}/taskInstances/wait_for_review"
    with started(root) as first:
        unpause(first, "review_in_the_loop")
        first.call("POST", "dags/review_in_the_loop/dagRuns", {"dag_run_id": "waiting", "logical_date": None})
        link = until(lambda: first.call("GET", f"{task}/links")["extra_links"]["Review page"])
        until(lambda: first.call("GET", task)["state"] == "up_for_reschedule")
    for file, content in others.items():
        file.write_bytes(content)
    return link, first.shown["Review service"]


@pytest.fixture(scope="module")
def airflow(root, first_start):
    # Parsing every file twice a minute would take most of a core. A changed file is still parsed at once.
    setting = "\nmin_file_process_interval = "
    replace_once(root / ".daglings/airflow/airflow.cfg", f"{setting}30\n", f"{setting}3600\n")
    # The packages must work in a plugins folder where Airflow runs every file.
    (root / "dags/plugins/.airflowignore").unlink()
    shutil.copytree(CAPSTONE.solution_folder, root / CAPSTONE.path, dirs_exist_ok=True)
    # These have the DAG id of the learner's file, and must not run in its place.
    for copy in (
        "solution/capstone.py",
        "solution-2/capstone.py",
        ".ipynb_checkpoints/capstone-checkpoint.py",
    ):
        write_atomically(root / CAPSTONE.path / copy, b'from airflow.sdk import DAG\ndag = DAG("capstone")\n')
    shutil.copytree(EDGES, root / "dags", dirs_exist_ok=True, ignore=shutil.ignore_patterns(SLOW_FILE))
    with started(root) as airflow:
        yield airflow


@pytest.fixture(scope="module", autouse=True)
def slow_import(airflow):
    """The engine's run of a slow file. It and Airflow wait for the file while the other tests go on."""
    until(lambda: dag_ids(airflow) >= set(FILES))
    copy = Path(shutil.copy(EDGES / SLOW_FILE, airflow.root / "dags"))
    return engine.RunJob(project.request_for(copy, Inputs()))


def dag_ids(airflow):
    return {dag["dag_id"] for dag in airflow.call("GET", "dags")["dags"]}


def test_the_waiting_tasks_link_still_works_after_a_restart(airflow, first_start):
    assert first_start == (airflow.shown["Review service"],) * 2
    airflow.act_as_the_reviewer(WAITING_RUN)
    until(lambda: airflow.call("GET", WAITING_RUN)["state"] != "running")
    assert airflow.call("GET", WAITING_RUN)["state"] == "success"


@pytest.fixture(scope="module")
def runs(airflow):
    """A finished run of every DAG. They go side by side, but for the two that share the warehouse's file."""
    paths = {}
    for batch in ([name for name in FILES if name != "capstone"], ["capstone"]):
        for name in batch:
            airflow.call("PATCH", f"dags/{name}", {"is_paused": False})
            body = {
                "dag_run_id": "trial",
                "logical_date": COURSE_DATE.isoformat(),
                "run_after": COURSE_DATE.isoformat(),
            }
            airflow.call("POST", f"dags/{name}/dagRuns", body)
            paths[name] = f"dags/{name}/dagRuns/trial"

        def all_have_ended():
            going = [
                run for run in paths.values() if airflow.call("GET", run)["state"] in ("queued", "running")
            ]
            for run in going:
                airflow.act_as_the_reviewer(run)
            return not going

        until(all_have_ended)
    return paths


def comparable(value, airflow):
    text = json.dumps(value, ensure_ascii=False).replace(str(airflow.root / "airflow_data"), WORK_FOLDER)
    # Airflow stores a tuple with a note of its class, and a record has it as a list.
    return json.loads(
        re.sub(r"127\.0\.0\.1:(\d+|PORT)(/[0-9a-f]{32})?", "127.0.0.1:PORT", text),
        object_hook=lambda found: found.get("__data__", {key: found[key] for key in found.keys() - PERSONAL}),
    )


def test_it_listens_on_loopback_only_and_finds_no_import_error(airflow, runs):
    connections = [
        one for process in airflow.family() if process.is_running() for one in connections_of(process)
    ]
    assert {one.laddr.ip for one in connections if one.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
    assert set(import_errors(airflow)) <= {SLOW_FILE}


def test_every_port_needs_a_secret(airflow, runs):
    owners = [psutil.Process(airflow.process.pid), *airflow.family()]
    sockets = [one for process in owners for one in connections_of(process)]
    web, review, fund = (airflow.shown[name] for name in ("Airflow", "Review service", "Fund service"))
    listening = {one.laddr.port for one in sockets if one.status == psutil.CONN_LISTEN}
    addresses = json.loads((airflow.root / ".daglings/airflow/addresses.json").read_text())
    mail = addresses["services"]["mail"]["port"]
    assert listening == {mail, *(urlsplit(address).port for address in (web, review, fund))}
    with smtplib.SMTP("127.0.0.1", mail) as client, pytest.raises(smtplib.SMTPException, match="530"):
        client.sendmail("a@example.com", "b@example.com", "No login")
    paths = ["api/v2/dags", f"api/v2/{runs['capstone']}/taskInstances/scrape/logs/1", "ui/dags", "auth/token"]
    urls = [f"{web}/{path}" for path in [*paths, "execution/connections/review_service"]]
    for url in [*urls, urljoin(review, "/"), urljoin(review, "/api/reviews"), urljoin(fund, "/")]:
        assert requests.get(url, timeout=120).status_code in (401, 403), url


def import_errors(airflow):
    errors = airflow.call("GET", "importErrors")["import_errors"]
    return {Path(error["filename"]).name: error["stack_trace"] for error in errors}


def connections_of(process):
    try:
        return process.net_connections()
    except psutil.NoSuchProcess:
        return []


@pytest.mark.parametrize("name", FILES)
def test_a_real_run_matches_the_engines(airflow, runs, name):
    path = airflow.root / FILES[name]
    # The review of the run that waited has taken the first id.
    review = {"decision": "approve", "comment": "Fine", "earlier": [{"subject": "Old", "status": "approved"}]}
    inputs = Inputs(answers=ANSWERS, services={"review": review})
    request = replace(request_for(path, inputs), timeout=60)
    expected = engine.run(request)
    assert expected.findings == []
    assert airflow.call("GET", runs[name])["state"] == expected.state == "success"
    real = airflow.call("GET", f"{runs[name]}/taskInstances")["task_instances"]
    assert {task["task_id"]: task["state"] for task in real} == expected.states
    for task in expected.tasks:
        instance = f"{runs[name]}/taskInstances/{task.task_id}"
        rendered = airflow.call("GET", instance)["rendered_fields"]
        keys = [entry["key"] for entry in airflow.call("GET", f"{instance}/xcomEntries")["xcom_entries"]]
        xcom = {
            key: airflow.call("GET", f"{instance}/xcomEntries/{key}?deserialize=false")["value"]
            for key in keys
        }
        assert comparable([rendered, xcom], airflow) == comparable([task.rendered, task.xcom], airflow), (
            task.task_id
        )


@pytest.mark.parametrize(
    ("name", "file"),
    [("review_in_the_loop", "reviewed_gauges.csv"), ("review_in_airflow", "checked_gauges.csv")],
)
def test_a_cleared_run_publishes_changed_data_only_after_a_new_approval(airflow, runs, name, file):
    """This changes the runs, so it comes after the comparison with the engine's."""
    run, data = runs[name], airflow.root / "airflow_data"
    source, published = airflow.root / FILES[name], data / "published" / file
    approved, new_row = published.read_text(), f"{name},1\n"

    def clear(**which):
        airflow.call(
            "POST",
            f"dags/{name}/clearTaskInstances",
            {"dag_run_id": "trial", "dry_run": False, "only_failed": False, **which},
        )

    def states():
        return {
            task["task_id"]: task["state"]
            for task in airflow.call("GET", f"{run}/taskInstances")["task_instances"]
        }

    (data / "staging" / file).write_text(approved + new_row)
    clear(task_ids=["publish"])
    until(lambda: airflow.call("GET", run)["state"] in ("success", "failed"))
    assert (states()["publish"], published.read_text()) == ("failed", approved)

    change = f"import review.storage\nreview.storage.SAMPLE_READINGS = {approved + new_row!r}\n"
    source.write_text(source.read_text() + change)
    clear()
    until(lambda: {"up_for_reschedule", "awaiting_input"} & set(states().values()) or states()["publish"])
    assert (states()["publish"], published.read_text()) == (None, approved)
    until(
        lambda: airflow.act_as_the_reviewer(run) or airflow.call("GET", run)["state"] in ("success", "failed")
    )
    assert new_row in published.read_text()


def run_edge(airflow, name, **options):
    request = project.request_for(airflow.root / f"dags/{name}.py", Inputs())
    return engine.run(replace(request, plugins=str(airflow.root / "dags/plugins"), **options))


def unpause(airflow, *names):
    until(lambda: set(names) <= dag_ids(airflow))
    for name in names:
        airflow.call("PATCH", f"dags/{name}", {"is_paused": False})


def trigger(airflow, name):
    airflow.call(
        "POST", f"dags/{name}/dagRuns", {"dag_run_id": "trial", "logical_date": COURSE_DATE.isoformat()}
    )


def tasks_of(airflow, run):
    found = airflow.call("GET", f"dags/{run['dag_id']}/dagRuns/{quote(run['dag_run_id'])}/taskInstances")
    return {(task["task_id"], task["map_index"]): task for task in found["task_instances"]}


def real_edge(airflow, name, start=lambda: None):
    """The DAG's only run, once it has ended, and its task instances."""
    unpause(airflow, name)
    start()
    (run,) = until(lambda: airflow.call("GET", f"dags/{name}/dagRuns?state=success&state=failed")["dag_runs"])
    return run, tasks_of(airflow, run)


def assert_same_states(ours, run, tasks):
    assert (ours.state, ours.run_type) == (run["state"], run["run_type"])
    assert ours.date == (run["logical_date"] and datetime.fromisoformat(run["logical_date"]))
    assert {(task.task_id, task.map_index): task.state for task in ours.tasks} == {
        key: task["state"] for key, task in tasks.items()
    }


@pytest.mark.parametrize("name", ["edge_failures", "edge_rules", "edge_timeout"])
def test_a_manual_run_fails_where_a_real_one_does(airflow, name):
    run, tasks = real_edge(airflow, name, lambda: trigger(airflow, name))
    ours = run_edge(airflow, name)
    assert_same_states(ours, run, tasks)
    if name == "edge_failures":
        real = f"dags/{name}/dagRuns/trial/taskInstances/use_token"
        shown = airflow.call("GET", real)["rendered_fields"]["op_args"]
        assert shown == ours["use_token"].rendered["op_args"] == ["quince-medlar"]
        assert (
            airflow.call("GET", f"{real}/xcomEntries/return_value")["value"]
            == ours["use_token"].result
            == "no"
        )


def test_an_asset_starts_the_same_kind_of_run(airflow):
    def update_the_asset():
        (asset,) = airflow.call("GET", "assets?name_pattern=tides")["assets"]
        airflow.call("POST", "assets/events", {"asset_id": asset["id"]})

    run, tasks = real_edge(airflow, "edge_asset", update_the_asset)
    ours = run_edge(airflow, "edge_asset", by_schedule=True)
    assert_same_states(ours, run, tasks)
    assert tasks["events", -1]["rendered_fields"] == ours["events"].rendered


def test_a_schedule_starts_the_same_run(airflow):
    run, tasks = real_edge(airflow, "edge_schedule")
    ours = run_edge(airflow, "edge_schedule", by_schedule=True, inputs=Inputs(date=datetime.now(UTC)))
    assert_same_states(ours, run, tasks)
    assert tasks["say", -1]["rendered_fields"] == ours["say"].rendered


def test_dags_start_and_wait_for_each_other_in_the_same_way(airflow):
    unpause(airflow, "edge_source", "edge_child", "edge_watch", "edge_either", "edge_both")
    trigger(airflow, "edge_watch")
    trigger(airflow, "edge_source")
    inputs = Inputs(runs=[{"dag_id": "edge_watch", "after": -10}])
    # Alone in its folder, so that the other files are not loaded.
    files = {"edge_between.py": (EDGES / "edge_between.py").read_text()}
    ours = engine.run(Request(dag_file="edge_between.py", files=files, inputs=inputs, timeout=60))
    assert [one.dag_id for one in ours.all_runs] == ["edge_watch", "edge_source", "edge_child", "edge_either"]
    assert ours.states == {"measure": "success", "start": "success", "again": "failed", "missing": "failed"}
    for one in ours.all_runs:
        run, tasks = real_edge(airflow, one.dag_id)
        assert_same_states(one, run, tasks)
        assert one.conf == run["conf"]
        if "say" in one.task_ids:
            assert tasks["say", -1]["rendered_fields"] == one["say"].rendered
    assert airflow.call("GET", "dags/edge_both/dagRuns")["dag_runs"] == []


def test_a_backfill_shares_a_pool_and_is_blocked_in_the_same_way(airflow):
    unpause(airflow, "edge_backfill")
    airflow.call("POST", "pools", {"name": "edge", "slots": 1})
    backfill = {
        "from_date": "2025-03-10T00:00:00Z",
        "to_date": "2025-03-12T00:00:00Z",
        "reprocess_behavior": "failed",
    }
    airflow.call("POST", "backfills", backfill | {"dag_id": "edge_backfill"})

    def real_runs():
        runs = airflow.call("GET", "dags/edge_backfill/dagRuns?order_by=logical_date")["dag_runs"]
        return [(run, tasks_of(airflow, run)) for run in runs]

    until(lambda: [tasks["fetch", -1]["state"] for _, tasks in real_runs()] == ["success"] * 3)
    until(lambda: real_runs()[1][0]["state"] == "failed")
    # The real scheduler has this time in which to start the blocked task, if it is going to.
    ours = run_edge(airflow, "edge_backfill", inputs=Inputs(backfill=backfill, pools={"edge": 1}))
    assert [one.state for one in ours.all_runs] == ["success", "failed", "running"]
    for one, (run, tasks) in zip(ours.all_runs, real_runs(), strict=True):
        assert_same_states(one, run, tasks)
    fetches = [tasks["fetch", -1] for _, tasks in real_runs()]
    times = [datetime.fromisoformat(task[end]) for task in fetches for end in ("start_date", "end_date")]
    assert times == sorted(times)
    assert [one["fetch"].rounds for one in ours.all_runs] == [[1], [2], [3]]


def test_the_same_callbacks_and_deadline_alerts_are_called(airflow):
    notes = airflow.root / "dags/plugins/notes.txt"
    run, tasks = real_edge(airflow, "edge_alerts", lambda: trigger(airflow, "edge_alerts"))
    expected = [
        "bad 1",
        "bad 2",
        "good 1",
        "idle 1",
        "late async edge_alerts",
        "late sync edge_alerts",
        "run edge_alerts",
    ]
    until(lambda: len(notes.read_text().splitlines()) >= len(expected))
    real = sorted(notes.read_text().splitlines())
    notes.unlink()
    assert_same_states(run_edge(airflow, "edge_alerts"), run, tasks)
    assert sorted(notes.read_text().splitlines()) == real == expected


def test_the_flood_pipeline_starts_its_second_dag(airflow, workspace):
    unpause(airflow, "flood_alerts", "flood_levels")
    inputs = Inputs(date=datetime.now(UTC), other_dags=True, pools={"warehouse": 1})
    ours = engine.run(replace(request_for(workspace.root / "dags/flood_alerts.py", inputs), by_schedule=True))
    assert [(one.dag_id, one.state) for one in ours.all_runs] == [
        ("flood_levels", "success"),
        ("flood_alerts", "success"),
    ]
    for one in ours.all_runs:
        assert_same_states(one, *real_edge(airflow, one.dag_id))
    subject = ours.other_runs[0]["send_alert"].rendered["subject"]
    assert subject in (airflow.root / "airflow_data/mailbox.txt").read_text()


def test_a_slow_file_fails_to_import(airflow, slow_import):
    ours = slow_import.result()
    real = until(lambda: import_errors(airflow).get(SLOW_FILE))
    assert (ours.state, ours.error.type in real) == ("broken", True)
