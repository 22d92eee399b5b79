from airflow.sdk import DAG, task


def wet_days(days):
    """The days of rain or drizzle, each with its temp_range."""
    wet = days[days["weather"].isin(["rain", "drizzle"])]
    # assign returns a new frame. days["temp_range"] = ... would change the caller's.
    wet = wet.assign(temp_range=(wet["temp_max"] - wet["temp_min"]).round(1))
    return wet.reset_index(drop=True)


with DAG("pure_wet_days"):

    @task
    def try_it() -> None:
        import pandas as pd

        rows = [(9.0, 2.0, "sun"), (12.8, 5.0, "drizzle"), (10.6, 2.8, "rain")]
        print(wet_days(pd.DataFrame(rows, columns=["temp_max", "temp_min", "weather"])))

    try_it()
