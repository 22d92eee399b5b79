"""Sign-off with Airflow's own operators: a person sets a limit, approves the result, and picks where it goes.

Answer under Browse > Required Actions in Airflow's web UI, or at the prompts of `daglings run`.
"""

from datetime import timedelta
from typing import Any

from airflow.providers.standard.hooks.filesystem import FSHook
from airflow.providers.standard.operators.hitl import HITLBranchOperator, HITLEntryOperator
from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG, Param, task
from review.hooks import JobReport, ReviewHook
from review.operators import RecordedApprovalOperator
from review.storage import STORAGE_CONN_ID, describe, publish_approved, stage_readings

RAW, CHECKED = "unchecked_gauges.csv", "checked_gauges.csv"
USUAL_MAXIMUM = 10

CLEANED = """\
{% set report = ti.xcom_pull(task_ids='clean') -%}
Readings kept: {{ report.kept }}. Readings dropped: {{ report.dropped }}.

```
{{ ti.xcom_pull(task_ids='preview') }}
```"""


@task(retries=2, multiple_outputs=False)
def clean(answer: dict[str, Any]) -> JobReport:
    # An answer through the REST API may leave the form out.
    maximum = answer["params_input"].get("maximum", USUAL_MAXIMUM)
    settings = {"column": "level_m", "minimum": 0, "maximum": maximum}
    path = FSHook(STORAGE_CONN_ID).get_path()
    return ReviewHook().run_job(settings=settings, storage_path=path, source=RAW, target=CHECKED)


@task
def keep_internal() -> None:
    print(f"{CHECKED} stays in the team's storage.")


with DAG("review_in_airflow", doc_md=__doc__, max_active_runs=1, tags=["lesson 15"]):
    stage = PythonOperator(task_id="stage", python_callable=stage_readings, op_args=[RAW])

    # With no answer, the usual limit applies.
    set_limit = HITLEntryOperator(
        task_id="set_limit",
        subject="How high can a real reading be today?",
        body="```\n{{ ti.xcom_pull(task_ids='stage') }}\n```",
        params={"maximum": Param(USUAL_MAXIMUM, type="number", minimum=0, description="metres")},
        response_timeout=timedelta(hours=1),
    )

    preview = PythonOperator(task_id="preview", python_callable=describe, op_args=[CHECKED])

    # No answer and a rejection both fail the run.
    approve = RecordedApprovalOperator(
        task_id="approve",
        subject="Are the cleaned readings fit to use?",
        body=CLEANED,
        fail_on_reject=True,
        response_timeout=timedelta(hours=8),
    )

    # With no answer, only the team sees the readings.
    audience = HITLBranchOperator(
        task_id="audience",
        subject="Who should see them?",
        options=["Everyone", "The team"],
        options_mapping={"Everyone": "publish", "The team": "keep_internal"},
        defaults="The team",
        response_timeout=timedelta(hours=8),
    )

    publish = PythonOperator(
        task_id="publish", python_callable=publish_approved, op_args=[CHECKED, approve.output["shown"]]
    )

    stage >> set_limit
    clean(set_limit.output) >> preview >> approve >> audience >> [publish, keep_internal()]
