from airflow.sdk import DAG, task

LINE = (
    "{{ params.delivery.file | default('') }}: "
    "{{ params.delivery.rows | default('unknown', true) }} rows"
    " ({{ params.delivery.note | default('') }})"
)

with DAG("optional_note", params={"delivery": {"file": "gauges.csv", "rows": 96}}):

    @task
    def show(text):
        print(text)

    show(LINE)
