import os
import textwrap

import pytest

from daglings import engine
from daglings.course import Course
from daglings.course.copies import hand_out
from daglings.course.practice import with_services
from daglings.course.workspace import Workspace
from daglings.record import Inputs, Request

DAG_IMPORTS = """\
import datetime, os, sys, time
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, BaseOperator, task
with DAG("trial"):
"""


def pytest_addoption(parser):
    parser.addoption(
        "--all", action="store_true", help="add the slow tests, and those that need a browser or a server"
    )


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        # A grader's checks share their runs, if they are in one process.
        if item.path.parent.parent.name == "graders" and config.pluginmanager.hasplugin("xdist"):
            item.add_marker(pytest.mark.xdist_group(item.path.stem))
    if not config.getoption("--all"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("system")])
        items[:] = [item for item in items if not item.get_closest_marker("system")]


@pytest.fixture(autouse=True, scope="session")
def _no_waiting_for_the_disk():
    """A workspace has hundreds of files, and only a power cut would show whether each has reached the disk."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", lambda descriptor: None)
        yield


@pytest.fixture
def dag_file():
    """The text of a DAG file, given the body of its `with` block, which starts on line 5."""
    return lambda body: DAG_IMPORTS + textwrap.indent(textwrap.dedent(body).strip("\n"), "    ") + "\n"


@pytest.fixture
def run_body(dag_file):
    def run(body, files=None, timeout=20, **inputs):
        files = {"trial.py": dag_file(body), **(files or {})}
        return engine.run(
            Request(dag_file="trial.py", files=files, inputs=with_services(Inputs(**inputs)), timeout=timeout)
        )

    return run


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """A fresh workspace, which is also the working folder."""
    root = tmp_path / "my wörk"
    hand_out(Course.bundled(), root)
    monkeypatch.chdir(root)
    return Workspace(root)
