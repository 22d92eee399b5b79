"""A project's checks that expect a failed run give no points to a DAG that always fails."""

import pytest

from daglings import grading
from daglings.course import Course

pytestmark = pytest.mark.system

PROJECTS = [exercise for exercise in Course.bundled().exercises.values() if exercise.project]
ALWAYS_FAILS = """
from datetime import timedelta

from airflow.sdk import DAG, task

with DAG("always_fails"):

    @task(retries=2, retry_delay=timedelta(minutes=15))
    def work():
        raise KeyError("day")

    work()
"""


@pytest.mark.parametrize("project", PROJECTS, ids=lambda project: project.id)
def test_a_dag_that_always_fails_passes_no_check(project):
    result = grading.check(project, project.starter() | {project.main_file: ALWAYS_FAILS})
    assert result.status == "failed"
    assert [check.name for check in result.checks if check.passed] == []
