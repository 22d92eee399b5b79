from airflow.sdk import DAG, task

# TODO: the numbered stations, and their total.
SUMMARY = """
"""

STATIONS = [
    {"name": "Mill Bridge", "level": 131},
    {"name": "Town Lock", "level": 88},
    {"name": "Old Weir", "level": 204},
]

with DAG("daily_summary", params={"stations": STATIONS, "limit": 100}):

    @task
    def show(text):
        for line in text.splitlines():
            if line.strip():
                print(line.strip())

    show(SUMMARY)
