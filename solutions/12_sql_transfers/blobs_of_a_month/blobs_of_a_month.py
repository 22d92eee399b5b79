from airflow.sdk import DAG, ObjectStoragePath, task

with DAG("blobs_of_a_month"):

    @task
    def find(url: str, month: str) -> list[str]:
        store = ObjectStoragePath(url)
        found = [
            str(path.relative_to(store))
            for path in store.glob(f"gauges/*/{month}/*")
            if path.suffix.lower() == ".csv"
        ]
        # To a store, a prefix with nothing under it is no error. To us it is.
        if not found:
            raise FileNotFoundError(f"No CSV files for {month} under {store}")
        # A store promises no order.
        return sorted(found)

    find(url="{{ var.value.blob_store }}", month="{{ logical_date.strftime('%Y/%m') }}")
