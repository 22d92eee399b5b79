import csv
import io
import json
from decimal import Decimal

import pytest
import yaml
from seattle import read_weather
from strict_csv import BadFile

from daglings.course.practice import weather
from daglings.record import WORK_FOLDER, TextFile

DAG = "weather_catalog.py"
NO_DEFAULTS = {"weather": False}


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.fixture(scope="module")
def first(run_dag):
    return run_dag(DAG)


@pytest.fixture
def secrets(dags):
    return {name: (dags / f"secrets/{name}.yaml").read_text() for name in ("variables", "connections")}


@pytest.fixture
def catalog(secrets):
    return json.loads(yaml.safe_load(secrets["variables"])["weather_catalog"])


def test_it_finds_the_wet_days_of_the_first_quarter(first, dags):
    expected = [
        day
        | {
            "date": day["date"].replace("/", "-"),
            "temp_range": str(Decimal(day["temp_max"]) - Decimal(day["temp_min"])),
        }
        for day in rows((dags / "data/seattle-weather.csv").read_text())
        if day["date"] < "2012/04" and day["weather"] in ("rain", "drizzle")
    ]
    assert len(expected) == first["keep_wet_days"].result == 58
    assert rows(first.text("weather/wet_days.csv")) == expected
    assert first.files["seattle_wet_days.png"].startswith(b"\x89PNG")
    assert first.waits_for("plot") == {"save_weather", "keep_wet_days"}


def test_the_files_say_what_the_defaults_do(catalog, tmp_path):
    assert json.loads(weather.environment(0, tmp_path, {})["AIRFLOW_VAR_WEATHER_CATALOG"]) == catalog


@pytest.mark.system
def test_it_runs_from_the_local_filesystem_backend(first, run_dag, secrets):
    files = {f"{name}_file": TextFile(f"{name}.yaml", text) for name, text in secrets.items()}
    assert run_dag(DAG, services=NO_DEFAULTS, **files).files == first.files


@pytest.mark.system
def test_it_runs_from_the_database_and_on_parquet(first, run_dag, catalog):
    parquet = {"file_format": "parquet", "location": "a/b.parquet", "load_options": {}, "save_options": {}}
    catalog["entries"]["seattle_weather"] |= parquet
    store = {"conn_type": "fs", "extra": {"base_path": WORK_FOLDER}}
    run = run_dag(
        DAG,
        services=NO_DEFAULTS,
        variables={"weather_catalog": catalog},
        connections={"weather_store": store},
    )
    assert run.files["a/b.parquet"].startswith(b"PAR1")
    assert run.text("weather/wet_days.csv") == first.text("weather/wet_days.csv")


def test_a_period_with_no_days_keeps_the_last_result(first, run_dag):
    run = run_dag(DAG, data=first.files, conf={"first_day": "2020-01-01", "last_day": "2020-03-31"})
    assert "no rows to save" in run["keep_wet_days"].error.message
    assert run.text("weather/wet_days.csv") == first.text("weather/wet_days.csv")


GUARDS = """
from airflow.sdk import DAG, task
from catalogs import load, open_catalog

with DAG("trial"):
    @task
    def attempt(params):
        catalog, seen = open_catalog("weather_catalog"), {}
        for case, (name, filters) in params["cases"].items():
            try:
                seen[case] = list(load(catalog, name, {"site": str, "level": float}, filters)["site"])
            except ValueError as error:
                seen[case] = str(error)
        return seen

    attempt()
"""


def test_filters_stay_text_and_misread_files_are_refused(run_dag):
    files = {
        "good": "site,level\nO'Neill,9\nweir :north,10\nford\\:100%,11\n",
        "ragged": "site,level\na,1\nb,2,3\nc,4\n",
        "wordy": "site,level\na,1\nb,high\n",
        "blank": "site,level\na,\n",
    }
    entry = {"file_format": "csv", "connection": "weather_store", "load_options": None, "save_options": None}
    cases = {
        "number": ["good", [["level", ">", 9], ["level", "<=", "10"]]],
        "quote": ["good", [["site", "=", "O'Neill"]]],
        "colon": ["good", [["site", "=", "weir :north"]]],
        "backslash": ["good", [["site", "=", "ford\\:100%"]]],
        "injection": ["good", [["site", "=", "x' OR 'a'='a"]]],
        "column": ["good", [['site" = site OR "site', "=", "x"]]],
        "comparison": ["good", [["site", "= site OR site =", "x"]]],
        **{name: [name, []] for name in ("ragged", "wordy", "blank", "absent")},
    }
    run = run_dag(
        "trial.py",
        GUARDS,
        conf={"cases": cases},
        data={f"{name}.csv": text.encode() for name, text in files.items()},
        variables={
            "weather_catalog": {"entries": {name: entry | {"location": f"{name}.csv"} for name in files}}
        },
    )
    seen = run["attempt"].result
    assert seen["number"] == seen["colon"] == ["weir :north"]
    assert seen["quote"] == ["O'Neill"]
    assert seen["backslash"] == ["ford\\:100%"]
    assert seen["injection"] == []
    assert seen["blank"] == ["a"]
    assert "not a plain column name" in seen["column"]
    assert "not a comparison" in seen["comparison"]
    assert "too many or too few cells" in seen["ragged"]
    assert "level was read as string" in seen["wordy"]
    assert "no entry absent" in seen["absent"]


def test_a_kind_of_weather_may_be_in_capitals_but_not_misspelt(tmp_path):
    path, start = tmp_path / "w.csv", "date,precipitation,temp_max,temp_min,wind,weather\n2012/01/02,1,9,2,4,"
    path.write_text(f"{start}RAIN\n")
    assert list(read_weather(path)["weather"]) == ["rain"]
    path.write_text(f"{start}rain.\n")
    with pytest.raises(BadFile, match=r"2012-01-02 is 'rain\.'"):
        read_weather(path)
