from airflow.sdk import DAG, task

COLUMNS = ["date", "temp_max", "weather"]

with DAG("no_quiet_nonsense"):

    @task
    def keep_complete() -> None:
        from pandas.api.types import is_numeric_dtype
        from smallcat.catalog import Catalog

        catalog = Catalog.from_airflow_variable("weather_catalog")
        days = catalog.load_pandas("seattle_weather")
        catalog.save_pandas("complete_days", days.dropna())

    keep_complete()
