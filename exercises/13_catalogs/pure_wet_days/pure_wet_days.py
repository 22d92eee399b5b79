from airflow.sdk import DAG, task


def wet_days(days):
    # TODO
    return days


with DAG("pure_wet_days"):

    @task
    def try_it() -> None:
        import pandas as pd

        rows = [(9.0, 2.0, "sun"), (12.8, 5.0, "drizzle"), (10.6, 2.8, "rain")]
        print(wet_days(pd.DataFrame(rows, columns=["temp_max", "temp_min", "weather"])))

    try_it()
