from airflow.providers.standard.hooks.filesystem import FSHook
from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG
from airflow.sdk.exceptions import AirflowFailException
from review_hook import ReviewHook


def clean(configuration: str, filename: str) -> int:
    # TODO
    return 0


with DAG("saved_configuration", params={"configuration": "gauges", "filename": "gauges.csv"}):
    PythonOperator(
        task_id="clean",
        python_callable=clean,
        op_args=["{{ params.configuration }}", "{{ params.filename }}"],
    )
