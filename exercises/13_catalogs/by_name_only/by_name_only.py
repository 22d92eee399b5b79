from airflow.sdk import DAG, task

with DAG("by_name_only"):

    @task
    def save_weather() -> None:
        import pandas as pd

        days = pd.read_csv("delivery.csv")
        days.to_csv("seattle.csv", index=False)

    @task
    def count_rain() -> int:
        import pandas as pd

        days = pd.read_csv("seattle.csv")
        return len(days[days["weather"] == "rain"])

    save_weather()
    count_rain()
