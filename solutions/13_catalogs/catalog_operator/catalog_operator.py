from airflow.sdk import DAG
from catalog_combine import CatalogCombineOperator


def levels_on_wet_days(wet_days, levels):
    return wet_days.merge(levels, on="date")


with DAG("catalog_operator"):
    CatalogCombineOperator(
        task_id="join",
        catalog_variable="weather_catalog",
        sources=["seattle_wet_days", "river_levels"],
        combine=levels_on_wet_days,
        target="wet_day_levels",
    )
