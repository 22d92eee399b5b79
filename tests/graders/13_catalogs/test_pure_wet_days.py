import pytest

COLUMNS = ["wind", "temp_max", "temp_min", "weather"]
DAG = f"""
from airflow.sdk import DAG, task
from pure_wet_days import wet_days

with DAG("grader"):
    @task
    def call(params):
        import pandas as pd

        days = pd.DataFrame(params["days"], columns={COLUMNS})
        dry = wet_days(days[days["weather"] == "sun"].copy())
        wet = wet_days(days)
        return {{name: frame.to_dict("split") for name, frame in dict(days=days, dry=dry, wet=wet).items()}}

    call()
"""


@pytest.fixture
def days(draw):
    kinds = ["sun", *draw.shuffled(["rain", "drizzle", "snow", "fog"])]
    drawn = [
        [draw.number(1, 9), draw.number(60, 150) / 10, draw.number(-30, 50) / 10, kind] for kind in kinds
    ]
    # The last day's range is not exact in binary.
    return [*drawn, [4, 12.8, 5.0, "rain"]]


@pytest.fixture
def frames(submission, days):
    def call():
        task = submission.run(dag=DAG, dag_id="grader", conf={"days": days})["call"]
        assert task.state == "success", "wet_days should return a data frame."
        return task.result

    return call


def test_keeps_the_wet_days(frames, days):
    """The result has the days of rain or drizzle, each with its rounded `temp_range`."""
    wet = frames()["wet"]
    assert wet["columns"] == [*COLUMNS, "temp_range"]
    assert wet["data"] == [[*day, round(day[1] - day[2], 1)] for day in days if day[3] in ("rain", "drizzle")]


def test_rows_are_renumbered(frames):
    """The result's rows are numbered from 0."""
    assert frames()["wet"]["index"] == [0, 1, 2]


def test_the_input_is_unchanged(frames, days):
    """The frame that was passed in is left as it was."""
    assert frames()["days"]["data"] == days


def test_no_wet_day(frames):
    """With no wet day, the result has the columns and no rows."""
    assert frames()["dry"] == {"index": [], "columns": [*COLUMNS, "temp_range"], "data": []}
