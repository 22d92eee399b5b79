import pytest

from daglings.grading.warehouses import read_tables, warehouse_files

DAYS = ["2025-03-07", "2025-03-08", "2025-03-09"]
TABLE = "CREATE TABLE prices (day DATE PRIMARY KEY, price DOUBLE CHECK (price > 0), change DOUBLE);"
OLD_ROWS = "INSERT INTO prices VALUES ('2025-03-06', 100, 1), ('2025-03-08', 5, -95), ('2025-03-20', 120, 2)"


def backfill(submission, prices, data):
    return submission.run(
        backfill={"from_date": DAYS[0], "to_date": DAYS[-1], "reprocess_behavior": "completed"},
        pools={"warehouse": 1},
        services={"fund": {"funds": {"metals": {"prices": dict(zip(DAYS, prices, strict=True))}}}},
        data=data,
        timeout=20,
    )


def prices_after(run):
    return [(str(day), *figures) for day, *figures in read_tables(run).get("prices", [])]


def by_date(run):
    return sorted(run.all_runs, key=lambda one: one.date)


@pytest.fixture
def corrected(submission):
    return backfill(submission, [101.5, 104, 103.25], warehouse_files(TABLE + OLD_ROWS))


@pytest.fixture
def second_day_fails(submission):
    # The table refuses a negative price. It has no row for 6 March, so 7 March has no change.
    data = warehouse_files(f"{TABLE} INSERT INTO prices VALUES ('2025-03-04', 70, 1)")
    return backfill(submission, [80.5, -1, 82], data)


def test_the_rows(corrected):
    """The backfill adds 7 and 9 March, replaces the wrong row of 8 March, and keeps the other rows."""
    assert prices_after(corrected) == [
        ("2025-03-06", 100, 1),
        ("2025-03-07", 101.5, 1.5),
        ("2025-03-08", 104, 2.5),
        ("2025-03-09", 103.25, -0.75),
        ("2025-03-20", 120, 2),
    ], "These are the rows of `prices`."
    assert [one.state for one in by_date(corrected)] == ["success"] * 3, "These are the states of the runs."


def test_a_failed_day(second_day_fails):
    """After `load` fails for 8 March, it does not start for 9 March. 6 March has no row, so 7 March has no change."""
    started = [one["load"].tries > 0 for one in by_date(second_day_fails)]
    assert started == [True, True, False], "This says whether `load` started on each day."
    rows = prices_after(second_day_fails)
    assert rows == [("2025-03-04", 70, 1), ("2025-03-07", 80.5, None)], "These are the rows of `prices`."


def test_what_each_task_waits_for(submission):
    """`load` waits for `create` and `fetch`. `fetch` does not wait for the previous day."""
    run = submission.parse()
    assert run.waits_for("load") >= {"create", "fetch"}, "These are the tasks upstream of `load`."
    assert not run["fetch"].settings["depends_on_past"], "`fetch` waits for the previous day's `fetch`."


def test_the_pool(submission):
    """`create` and `load` use the pool `warehouse`, and `fetch` does not."""
    run = submission.parse()
    pools = {task_id: run[task_id].settings["pool"] for task_id in ("create", "fetch", "load")}
    assert pools == {"create": "warehouse", "fetch": "default_pool", "load": "warehouse"}
