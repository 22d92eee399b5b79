"""Waiting is skipped. Each of these would be stopped by the time limit if it were not."""

from datetime import UTC, datetime

import pytest

SENSOR = """
    from airflow.providers.standard.sensors.python import PythonSensor
    def poke():
        print("poke")
        with open("pokes", "a") as file:
            file.write("x")
        return os.path.getsize("pokes") >= {needed}
    PythonSensor(task_id="wait", python_callable=poke, poke_interval=60, {options})
"""


def test_retries(run_body):
    body = 'BashOperator(task_id="t", bash_command="test {{ ti.try_number }} = 3", retries=4)'
    task = run_body(body)["t"]
    assert (task.state, task.tries, task.history) == (
        "success",
        3,
        ["up_for_retry", "up_for_retry", "success"],
    )
    assert (task.settings["retry_delay"], task.error) == (300, None)
    assert task.waited == pytest.approx(600, abs=30)


@pytest.mark.parametrize("mode", ["poke", "reschedule"])
def test_a_sensor_pokes_until_it_succeeds(run_body, mode):
    task = run_body(SENSOR.format(needed=4, options=f"mode={mode!r}"))["wait"]
    assert (task.state, task.tries, task.output, task.settings["poke_interval"]) == (
        "success",
        1,
        ["poke"] * 4,
        60,
    )


@pytest.mark.parametrize("mode", ["poke", "reschedule"])
def test_a_sensor_times_out_after_the_pokes_that_fit(run_body, mode):
    task = run_body(SENSOR.format(needed=99, options=f"mode={mode!r}, timeout=170, retries=2"))["wait"]
    assert (task.error.type, task.tries, len(task.output)) == ("AirflowSensorTimeout", 1, 4)


def test_execution_timeout_counts_skipped_time(run_body):
    task = run_body(SENSOR.format(needed=99, options="execution_timeout=datetime.timedelta(seconds=170)"))[
        "wait"
    ]
    assert (task.error.type, len(task.output)) == ("AirflowTaskTimeout", 3)


def test_a_deferred_wait(run_body):
    run = run_body(
        """
        from airflow.providers.standard.sensors.time_delta import TimeDeltaSensor
        TimeDeltaSensor(task_id="wait", delta=datetime.timedelta(hours=2), deferrable=True)
    """,
        date=datetime.now(UTC),
    )
    assert run["wait"].history == ["deferred", "success"]
    assert run["wait"].waited == pytest.approx(7200, abs=60)
