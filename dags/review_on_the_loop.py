"""Human on the loop: a person saves a configuration beforehand, and each run follows it without waiting.

To change the configuration before a run, use `daglings run dags/review_on_the_loop.py --configure`.
"""

from datetime import timedelta

from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG, Param
from review.steps import run_configured_job
from review.storage import publish, stage_readings

RAW, CLEAN = "raw_gauges.csv", "clean_gauges.csv"

with DAG(
    "review_on_the_loop",
    doc_md=__doc__,
    params={"configuration": Param("gauges", type="string", minLength=1)},
    default_args={"retries": 2, "retry_delay": timedelta(minutes=1)},
    # Runs share the two files in the storage.
    max_active_runs=1,
    tags=["lesson 15"],
):
    stage = PythonOperator(task_id="stage", python_callable=stage_readings, op_args=[RAW])

    clean = PythonOperator(
        task_id="clean",
        python_callable=run_configured_job,
        op_kwargs={"configuration": "{{ params.configuration }}", "source": RAW, "target": CLEAN},
    )

    stage >> clean >> PythonOperator(task_id="publish", python_callable=publish, op_args=[CLEAN])
