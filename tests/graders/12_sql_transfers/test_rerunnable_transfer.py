import pytest

from daglings.record import WORK_FOLDER

# A table for each trial, so that one run serves them all.
DAG = """
from airflow.sdk import DAG
from month_to_sql import MonthToSqlOperator

with DAG("grader", default_args={"conn_id": "warehouse"}):
    def load(task_id, table):
        source = "{{ var.value.blob_store }}/" + table
        return MonthToSqlOperator(task_id=task_id, source=source, table=table, month="{{ ds[:7] }}")

    load("load", "good") >> load("load_again", "good")
    load("load_bad_value", "bad_value")
    load("load_no_rows", "no_rows")
    load("load_no_files", "no_files")
"""
HEADER = "site,level_m\n"


@pytest.fixture
def date(draw):
    return draw.date()


@pytest.fixture
def before(date):
    return [("2024-12", "weir", 1.5), (f"{date:%Y-%m}", "stale", 2.5)]


@pytest.fixture
def delivered(draw, date):
    return [(f"{date:%Y-%m}", site, draw.number(1, 50) / 4) for site in sorted(draw.words(draw.number(2, 5)))]


@pytest.fixture
def run(submission, warehouse, date, before, delivered):
    first, *rest = (f"{site},{level}\n" for _, site, level in delivered)
    blobs = {"good/a": first, "good/b": "".join(rest), "no_rows/a": ""}
    blobs |= {"bad_value/a": first, "bad_value/b": "weir,high\n"}
    table = ("month TEXT, site TEXT, level_m DOUBLE", before)
    return submission.run(
        dag=DAG,
        date=date,
        variables={"blob_store": f"file://{WORK_FOLDER}"},
        data=warehouse(good=table, bad_value=table, no_rows=table, no_files=table)
        | {f"{name}.csv": (HEADER + text).encode() for name, text in blobs.items()},
    )


def test_a_rerun_replaces_its_own_month(run, tables, before, delivered):
    """After two loads, the month has the files' rows once each, and other months are untouched."""
    assert tables(run).get("good") == [before[0], *delivered]


def test_returns_the_count(run, delivered):
    """Each load returns the number of rows in its files."""
    assert [run["load"].result, run["load_again"].result] == [len(delivered)] * 2


def test_a_bad_value_loses_nothing(run, tables, before):
    """A bad value in the last file fails the task, and leaves the table as it was."""
    assert run["load_bad_value"].state == "failed"
    assert tables(run).get("bad_value") == before


def test_no_rows_loses_nothing(run, tables, before):
    """With no rows, or no files, the task fails and leaves the table as it was."""
    for table in ("no_rows", "no_files"):
        assert run[f"load_{table}"].state == "failed"
        assert tables(run).get(table) == before


def test_the_dag_file_still_works(submission):
    """The DAG file loads February's 28 readings."""
    assert submission.run()["load"].result == 28
