import pytest

# Runs the answer's second task alone, so that the delivery is not there to be read.
COUNT_ALONE = """
import by_name_only
from airflow.sdk import DAG, task

with DAG("grader"):
    task(task_id="count_rain")(by_name_only.count_rain.function)()
"""


@pytest.fixture
def rainy(draw):
    return draw.number(2, 7)


@pytest.fixture
def location(draw):
    return draw.filename(draw.pick([".csv", ".parquet"]))


@pytest.fixture
def delivery(rainy, csv_file):
    kinds = ["sun", "drizzle"] + ["rain"] * rainy
    return csv_file(("date", "weather"), *((f"2012-01-{day:02}", kind) for day, kind in enumerate(kinds, 1)))


@pytest.fixture
def run(submission, catalog, location, delivery):
    return submission.run(
        variables={"weather_catalog": catalog(seattle_weather=location)}, data={"delivery.csv": delivery}
    )


def test_saves_where_the_catalog_says(run, location):
    """`save_weather` writes the dataset where the catalog says, and nowhere else."""
    assert set(run.files) == {"delivery.csv", location}


def test_counts_the_rain(run, rainy):
    """`count_rain` returns the number of days of rain."""
    assert run["count_rain"].result == rainy


def test_count_rain_loads_by_name(submission, catalog, delivery, rainy):
    """Run alone, `count_rain` finds the dataset through the catalog."""
    variables = {"weather_catalog": catalog(seattle_weather="kept.csv")}
    run = submission.run(dag=COUNT_ALONE, dag_id="grader", variables=variables, data={"kept.csv": delivery})
    assert run["count_rain"].result == rainy


def test_count_rain_waits(run):
    """`count_rain` waits for `save_weather`."""
    assert run.waits_for("count_rain") == {"save_weather"}
