import inbox
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, task

with DAG("missing_count"):

    @task
    def count_files():
        return len(inbox.waiting())

    count = count_files()
    report = BashOperator(
        task_id="report",
        bash_command="echo {{ ti.xcom_pull(task_ids='count') }} files waiting",
    )
