import pytest
import yaml

DAG = """
from airflow.configuration import conf
from airflow.sdk import DAG, Variable, task

with DAG("grader"):
    @task
    def find_backend():
        return conf.get("secrets", "backend")

    @task
    def find_variable():
        return list(Variable.get("catalog", deserialize_json=True)["entries"])

    @task
    def load_rows():
        from smallcat.catalog import Catalog

        return len(Catalog.from_airflow_variable("catalog").load_pandas("deliveries"))

    find_backend()
    find_variable()
    load_rows()
"""


@pytest.fixture
def start(submission):
    """Run with the answer's settings in Airflow's environment."""

    def run(dag=None, deliveries=b"site,files\nweir,1\nford,2\n"):
        try:
            settings = dict(yaml.safe_load(submission.files.get("settings.yaml", "")))
        except (yaml.YAMLError, TypeError, ValueError) as error:
            raise AssertionError(f"settings.yaml should have lines of NAME: value. {error}") from None
        env = {name: value for name, value in settings.items() if str(name).startswith("AIRFLOW__SECRETS")}
        assert all(isinstance(value, str) for value in env.values()), "Each setting's value must be text."
        return submission.run(dag=dag, env=env, data={"deliveries.csv": deliveries})

    return run


def test_the_backend_is_on(start):
    """With your settings, Airflow's secrets backend is the local-filesystem one."""
    assert start(DAG)["find_backend"].result == "airflow.secrets.local_filesystem.LocalFilesystemBackend"


def test_the_variable_is_found(start):
    """Airflow finds the variable `catalog`, and it has the entry `deliveries`."""
    assert "deliveries" in (start(DAG)["find_variable"].result or [])


def test_the_entry_can_be_loaded(start):
    """Any DAG can load `deliveries` from your catalog."""
    assert start(DAG)["load_rows"].result == 2, "The file has two rows. An entry needs all five of its keys."


def test_the_rows_are_counted(start, draw, csv_file):
    """`count_rows` returns the number of rows in `deliveries.csv`."""
    rows = [(word, 1) for word in draw.words(draw.number(2, 9))]
    assert start(deliveries=csv_file(("site", "files"), *rows))["count_rows"].result == len(rows)
