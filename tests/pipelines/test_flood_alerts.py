import json

import pytest

from daglings.course.practice.mail import received
from daglings.record import WORK_FOLDER

DAG = "flood_alerts.py"
OWN_STORE = {"blob_store": f"file://{WORK_FOLDER}/blobs"}
COUNT = "SELECT count(*) FROM river_levels"
# The last readings of the practice store. Alder Creek's is above its limit.
ALDER, WILLOW = "alder_creek,2025-02-28 06:00,1.60", "willow_weir,2025-02-28 06:00,2.33"


@pytest.fixture(scope="module")
def run_both(run_dag, dags):
    pools = {name: pool["slots"] for name, pool in json.loads((dags / "pools.json").read_text()).items()}
    return lambda **inputs: run_dag(DAG, other_dags=True, pools=pools, **inputs)


@pytest.fixture(scope="module")
def first(run_both):
    return run_both()


@pytest.fixture
def deliver(run_both, first):
    """Run again on the first run's warehouse, with these rows in the store."""

    def run(alder_creek=ALDER, willow_weir=WILLOW):
        blobs = {
            f"blobs/gauges/{site}/readings.csv": f"site,measured_at,level_m\n{rows}\n".encode()
            for site, rows in {"alder_creek": alder_creek, "willow_weir": willow_weir}.items()
        }
        return run_both(data=first.files | blobs, variables=OWN_STORE)

    return run


def subjects(run):
    return [message.subject for message in received(run)]


def test_new_readings_start_the_alert(first, query):
    assert [(run.dag_id, run.run_type, run.state) for run in first.all_runs] == [
        ("flood_levels", "manual", "success"),
        ("flood_alerts", "asset_triggered", "success"),
    ]
    assert query(first, COUNT) == [(118,)]
    (mail,) = received(first)
    assert (mail.recipients, mail.subject) == (["flood-team@example.com"], "Flood alert: alder_creek")
    assert "alder_creek: 1.6 m at 2025-02-28 06:00 (limit 1.5 m)" in mail.text
    assert first.findings == []


def test_the_pool_lets_one_load_run_at_a_time(first):
    assert len(first.instances("load")) == 2
    assert first.most_tasks_at_once("load") == 1


def test_the_same_readings_start_nothing(deliver, query):
    run = deliver()
    assert (run.state, run["publish"].state, run.other_runs, subjects(run)) == ("success", "skipped", [], [])
    assert query(run, COUNT) == [(118,)]


def test_a_correction_replaces_its_row_and_alerts_for_its_site_only(deliver, query):
    run = deliver(willow_weir="willow_weir,2025-02-28 06:00,2.5")
    assert query(run, COUNT) == [(118,)]
    assert subjects(run) == ["Flood alert: willow_weir"]


@pytest.mark.system
def test_a_low_reading_sends_no_mail(deliver):
    run = deliver(alder_creek="alder_creek,2025-03-01 06:00,1.1")
    (alerts,) = run.runs_of("flood_alerts")
    assert (alerts["send_alert"].state, alerts["no_alert"].state) == ("skipped", "success")
    assert subjects(run) == []


@pytest.mark.parametrize(
    "rows",
    [
        pytest.param("alder_creek,2025-03-01 06:00,-999", id="impossible"),
        pytest.param("elm_ford,2025-03-01 06:00,1", id="other_site", marks=pytest.mark.system),
        pytest.param(f"{ALDER}\n{ALDER}", id="repeated", marks=pytest.mark.system),
    ],
)
def test_bad_readings_change_nothing_and_tell_the_data_team(deliver, query, rows):
    run = deliver(alder_creek=rows)
    assert (run["check"].state, run["check"].tries, run.other_runs) == ("failed", 1, [])
    assert query(run, COUNT) == [(118,)]
    (mail,) = received(run)
    assert (mail.recipients, mail.subject) == (["data-team@example.com"], "flood_levels failed")


@pytest.mark.system
def test_a_manual_alert_run_checks_every_site(run_both, first):
    nothing_new = {"data": first.files, "runs": [{"dag_id": "flood_alerts", "after": 3600}]}
    assert subjects(run_both(**nothing_new)) == ["Flood alert: alder_creek"]
