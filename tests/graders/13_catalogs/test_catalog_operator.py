import pytest

DAG = """
from airflow.sdk import DAG
from catalog_combine import CatalogCombineOperator

def stack(first, second, third):
    import pandas as pd

    return pd.concat([first, second, third])

with DAG("grader", default_args={"catalog_variable": "{{ params.word }}_catalog"}):
    CatalogCombineOperator(
        task_id="stack", sources=["z", "{{ params.word }}", "a"], combine=stack, target="all_{{ params.word }}"
    )
    CatalogCombineOperator(task_id="nothing", sources=["a"], combine=lambda a: a.head(0), target="none")
"""


@pytest.fixture
def sites(draw):
    return draw.words(draw.number(4, 7))


@pytest.fixture
def run(submission, draw, catalog, csv_file, sites):
    word = draw.word()
    locations = {"z": "1.csv", word: "2.csv", "a": "3.csv", f"all_{word}": "all.csv", "none": "none.csv"}
    parts = {"1.csv": sites[:1], "2.csv": sites[1:3], "3.csv": sites[3:]}
    return submission.run(
        dag=DAG,
        conf={"word": word},
        variables={f"{word}_catalog": catalog(**locations)},
        data={name: csv_file(("site", "n"), *((site, 1) for site in part)) for name, part in parts.items()},
    )


def test_combines_its_sources(run, sites, saved):
    """With templates for its names, it passes the sources in order, and saves the result with no index."""
    note = "This is what the task `stack` saved. The grader's task `nothing` is meant to fail."
    assert saved(run, "all.csv") == [["site", "n"], *([site, "1"] for site in sites)], note


def test_returns_the_count(run, sites):
    """It returns the number of rows saved."""
    assert run["stack"].result == len(sites)


def test_an_empty_result_fails(run):
    """A result with no rows fails the task, and is not saved."""
    assert run["nothing"].state == "failed"
    assert "none.csv" not in list(run.files)


def test_the_dag_file_works(submission, catalog, csv_file, saved):
    """The DAG file joins wet days to river levels."""
    entries = catalog(seattle_wet_days="wet.csv", river_levels="levels.csv", wet_day_levels="out.csv")
    data = {
        "wet.csv": csv_file(("date", "weather"), ("2012-01-02", "rain")),
        "levels.csv": csv_file(("date", "level_m"), ("2012-01-01", 1.5), ("2012-01-02", 2.5)),
    }
    run = submission.run(variables={"weather_catalog": entries}, data=data)
    assert saved(run, "out.csv") == [["date", "weather", "level_m"], ["2012-01-02", "rain", "2.5"]]
