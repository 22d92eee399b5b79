from airflow.sdk import DAG, task

with DAG("catalog_not_found"):

    @task
    def count_rows() -> int:
        from smallcat.catalog import Catalog

        return len(Catalog.from_airflow_variable("catalog").load_pandas("deliveries"))

    count_rows()
