import pytest


@pytest.fixture
def rows(draw):
    return [(word, draw.number(1, 99)) for word in sorted(draw.words(2))]


@pytest.fixture
def delivery(rows):
    return {"delivery.csv": "".join(f"{a},{b}\n" for a, b in [("site", "level_cm"), *rows]).encode()}


def test_the_first_run(submission, delivery, rows, tables):
    """With no table yet, both tasks succeed."""
    run = submission.run(data=delivery)
    assert run.states == {"drop": "success", "load": "success"}
    assert tables(run).get("readings") == rows


def test_a_later_run(submission, delivery, rows, warehouse, tables):
    """A later run leaves the new delivery's rows and no others."""
    run = submission.run(data=delivery | warehouse(readings=("site VARCHAR, level_cm INT", [("old", 1)])))
    assert tables(run).get("readings") == rows


def test_load_needs_a_successful_drop(submission):
    """When `drop` fails, here because the database is out of reach, `load` does not start."""
    run = submission.run(connections={"warehouse": {"conn_type": "duckdb", "host": "no/such/folder.duckdb"}})
    assert run.states == {"drop": "failed", "load": "upstream_failed"}
