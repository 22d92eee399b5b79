import json

import pytest

from daglings.record import WORK_FOLDER

DAG = """
from airflow.sdk import DAG
from template_the_scraper import SaveFactsOperator

with DAG("grader", params={"fund": "metals"}):
    SaveFactsOperator(
        task_id="save",
        url="{{ var.value.fund_url }}/funds/{{ params.fund }}/{{ ds }}",
        path="{{ var.value.data_folder }}/{{ params.fund }}.json",
    )
"""


@pytest.fixture
def run(submission, draw):
    fund = draw.word()
    return submission.run(
        dag=DAG,
        dag_id="grader",
        conf={"fund": fund},
        date=draw.date(),
        services={"fund": {"funds": {fund: {}}}},
    )


def test_renders_the_url(run):
    """In another DAG, the operator asks for the page that its `url` template names."""
    paths = [request["path"] for request in run.services.get("fund", {}).get("requests", [])]
    assert paths == [f"/funds/{run.conf['fund']}/{run.date:%F}"]


def test_renders_the_path(run):
    """In another DAG, the operator writes the file that its `path` template names."""
    assert list(run.files) == [f"{run.conf['fund']}.json"]


def test_the_dag_saves_the_days_facts(submission, draw):
    """Your DAG saves the day's facts in a file named after the day."""
    date, price, folder = draw.date(), draw.number(100, 9000), draw.word()
    run = submission.run(
        date=date,
        variables={"data_folder": f"{WORK_FOLDER}/{folder}"},
        data={f"{folder}/README.txt": b""},
        services={"fund": {"funds": {"metals": {"prices": {f"{date:%F}": price}}}}},
    )
    assert json.loads(run.text(f"{folder}/metals-{date:%F}.json"))["price"] == price
