"""Finds Seattle's wet days and their temperature range. Data: NOAA.

The tasks name their datasets. The variable `weather_catalog` says where and in what format each is kept,
and the connection `weather_store` gives the folder. `secrets/` has both as files.
"""

from datetime import date
from pathlib import Path

from airflow.sdk import DAG, Asset, Param, task
from catalogs import CatalogTransformOperator, load, open_catalog, save
from seattle import COLUMNS, draw_ranges, read_weather, wet_days

CATALOG = "weather_catalog"
DELIVERY = Path(__file__).parent / "data" / "seattle-weather.csv"

with DAG(
    "weather_catalog",
    doc_md=__doc__,
    params={
        "first_day": Param("2012-01-01", type="string", format="date"),
        "last_day": Param("2012-03-31", type="string", format="date"),
    },
    # Two runs would write the same datasets.
    max_active_runs=1,
    tags=["lesson 13"],
):

    @task(outlets=[Asset("seattle_weather")])
    def save_weather() -> int:
        days = read_weather(DELIVERY)
        save(open_catalog(CATALOG), "seattle_weather", days)
        return len(days)

    keep_wet_days = CatalogTransformOperator(
        task_id="keep_wet_days",
        catalog_variable=CATALOG,
        source="seattle_weather",
        columns=COLUMNS,
        filters=[("date", ">=", "{{ params.first_day }}"), ("date", "<=", "{{ params.last_day }}")],
        transform=wet_days,
        target="seattle_wet_days",
        inlets=[Asset("seattle_weather")],
        outlets=[Asset("seattle_wet_days")],
    )

    @task(inlets=[Asset("seattle_wet_days")])
    def plot(folder: str) -> str:
        columns = {"date": date, "temp_min": float, "temp_range": float, "weather": str}
        picture = Path(folder, "seattle_wet_days.png")
        draw_ranges(load(open_catalog(CATALOG), "seattle_wet_days", columns), picture)
        return picture.name

    save_weather() >> keep_wet_days >> plot("{{ conn.weather_store.extra_dejson.base_path }}")
