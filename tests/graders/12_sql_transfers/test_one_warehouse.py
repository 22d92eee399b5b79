import pytest

from daglings.record import WORK_FOLDER


@pytest.fixture
def sites(draw):
    return [[word] for word in draw.words(draw.number(2, 6))]


@pytest.fixture
def run(submission, draw, sites, warehouse):
    target = f"trial_{draw.word()}"
    [database] = warehouse(sites=("name VARCHAR", sites)).values()
    return submission.run(
        conf={"target": target},
        connections={target: {"conn_type": "duckdb", "host": f"{WORK_FOLDER}/trial.duckdb"}},
        data={"trial.duckdb": database},
    )


def test_the_work_is_done_on_the_target(run, sites, tables):
    """`create` and `count` use the connection that `target` names."""
    assert run["count"].result == [[len(sites)]], "Only the target's table `sites` has rows."
    assert "sites" not in tables(run), "These are the tables in the real warehouse."


def test_audit_stays_on_the_warehouse(run, tables):
    """`audit` writes to `warehouse`, whatever the target is."""
    assert "last_run" in list(tables(run)), "These are the tables in the real warehouse."


def test_the_connection_is_a_default(run):
    """`create` and `count` get their connection from `default_args`."""
    default = run.settings["default_args"].get("conn_id")
    assert default, "default_args has no conn_id."
    for task_id in ("create", "count"):
        assert run[task_id].templates["conn_id"] == default


def test_the_usual_target_is_the_warehouse(submission):
    """With no conf, `target` is still `warehouse`."""
    assert submission.parse().settings["params"].get("target") == "warehouse"
