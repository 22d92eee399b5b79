from airflow.sdk import DAG, task


def open_catalog():
    from smallcat.catalog import Catalog

    return Catalog.from_airflow_variable("tide_catalog")


with DAG("switch_to_parquet"):

    @task
    def save_tides() -> None:
        import pandas as pd

        tides = pd.DataFrame({"berth": ["1.1", "1.10"], "height_m": [2.5, 3.1]})
        open_catalog().save_pandas("tides", tides)

    @task
    def report() -> None:
        catalog = open_catalog()
        catalog.save_pandas("tide_report", catalog.load_pandas("tides"))

    save_tides() >> report()
