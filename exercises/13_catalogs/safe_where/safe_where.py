from airflow.sdk import DAG, Param, task

with DAG(
    "safe_where",
    params={"station": "Seattle", "first_day": "2012-01-01"},
):

    @task
    def count_days(params) -> int:
        from smallcat.catalog import Catalog

        catalog = Catalog.from_airflow_variable("weather_catalog")
        where = f"station = '{params['station']}' AND date >= '{params['first_day']}'"
        return len(catalog.load_pandas("station_days", where=where))

    count_days()
