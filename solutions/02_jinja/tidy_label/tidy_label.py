from airflow.sdk import DAG, task

# trim comes before replace, or the spaces at the ends would become underscores.
FILENAME = "{{ params.station | trim | lower | replace(' ', '_') }}-{{ params.levels | max }}cm.csv"

with DAG("tidy_label", params={"station": "  Mill Bridge ", "levels": [120, 131, 124]}):

    @task
    def show(text):
        print(text)

    show(FILENAME)
