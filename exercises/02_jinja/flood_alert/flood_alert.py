from airflow.sdk import DAG, task

# TODO: one of four messages.
ALERT = """
normal
"""

with DAG("flood_alert", params={"level": 131, "flood": 200}):

    @task
    def show(text):
        print(text.strip())

    show(ALERT)
