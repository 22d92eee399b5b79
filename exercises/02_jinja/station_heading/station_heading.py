from airflow.sdk import DAG, task

# TODO: take the four values from params.
HEADING = "Mill Bridge on the Wend: 131 cm, change 11 cm"

with DAG(
    "station_heading",
    params={"station": {"name": "Mill Bridge", "river": "Wend"}, "levels": [120, 124, 131]},
):

    @task
    def show(text):
        print(text)

    show(HEADING)
