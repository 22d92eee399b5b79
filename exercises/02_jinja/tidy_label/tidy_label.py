from airflow.sdk import DAG, task

# TODO: tidy the name, and add the highest level.
FILENAME = "{{ params.station }}.csv"

with DAG("tidy_label", params={"station": "  Mill Bridge ", "levels": [120, 131, 124]}):

    @task
    def show(text):
        print(text)

    show(FILENAME)
