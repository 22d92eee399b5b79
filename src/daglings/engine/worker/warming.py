"""Pays Airflow's start-up costs once, by running a DAG that takes the usual paths through it."""

import os
import sys
import threading
from pathlib import Path
from unittest import mock

from daglings import offline_smallcat
from daglings.engine.worker import database, shortcuts
from daglings.engine.worker.folder import RunFolder
from daglings.engine.worker.private import api
from daglings.engine.worker.session import Session
from daglings.record import Inputs, Request

_DAG = """
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.python import PythonOperator
from airflow.providers.standard.sensors.python import PythonSensor
from airflow.sdk import DAG, Param, task

with DAG("warm_up", params={"word": Param("warm", type="string")}):

    @task
    def numbers(ti):
        if ti.try_number == 1:
            raise ValueError
        return [1]

    @task
    def double(number):
        return 2 * number

    command = "echo {{ params.word }} {{ var.value.warm_up }} {{ conn.warm_up.host }} {{ ti.xcom_pull('numbers') }}"
    double.expand(number=numbers.override(retries=1)()) >> BashOperator(task_id="say", bash_command=command)
"""


def warm(folder: Path) -> None:
    offline_smallcat.install()
    shortcuts.install()
    database.set_up(folder)
    api.build()
    trial = folder / "warm-up"
    trial.mkdir()
    # Airflow warns on every run if its configured DAG folder is missing.
    (folder / "dags").mkdir()
    inputs = Inputs(variables={"warm_up": "up"}, connections={"warm_up": "generic://host"})
    request = Request(dag_file="warm_up.py", files={"warm_up.py": _DAG}, inputs=inputs)
    with (
        mock.patch.dict(os.environ),
        mock.patch.object(sys, "path", list(sys.path)),
        mock.patch.object(sys, "dont_write_bytecode", False),
    ):
        database.start_afresh(trial)
        api.start()
        record = Session(request, RunFolder(trial, request), lambda: None).run()
    if record.state != "success":
        raise RuntimeError(f"Airflow could not run a simple DAG: {record}")
    api.stop()
    database.disconnect()
    for thread in threading.enumerate():
        if thread is not threading.current_thread():
            thread.join(30)
