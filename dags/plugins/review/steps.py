"""The callables for a PythonSensor that waits for a review, and a PythonOperator that runs a job."""

from airflow.providers.standard.hooks.filesystem import FSHook
from airflow.sdk import PokeReturnValue, get_current_context
from airflow.sdk.exceptions import AirflowFailException

from review.hooks import JobFailed, JobReport, ReviewHook
from review.storage import STORAGE_CONN_ID


def is_approved(review_id: int, review_conn_id: str = ReviewHook.default_conn_name) -> PokeReturnValue:
    """Done once the review is approved, with the reviewer's comment. A rejection fails the task.

    The body that was approved is pushed as the XCom `shown`.
    """
    review = ReviewHook(review_conn_id).get_review(review_id)
    if review["status"] == "rejected":
        # A decision is final, so a retry would only delay the failure.
        raise AirflowFailException(f"The reviewer said no: {review['comment'] or 'no reason was given'}")
    if review["status"] != "approved":
        return PokeReturnValue(is_done=False)
    get_current_context()["ti"].xcom_push("shown", review["body"])
    return PokeReturnValue(is_done=True, xcom_value=review["comment"])


def run_configured_job(
    configuration: str,
    source: str,
    target: str,
    review_conn_id: str = ReviewHook.default_conn_name,
    storage_conn_id: str = STORAGE_CONN_ID,
) -> JobReport:
    """Have the service turn one stored file into another, with the settings that a person last saved."""
    hook = ReviewHook(review_conn_id)
    settings = hook.get_configuration(configuration)
    # The store can change at any time, so the log is the record of what this run used.
    print(f"Using the configuration {configuration}: {settings}")
    try:
        path = FSHook(storage_conn_id).get_path()
        return hook.run_job(settings=settings, storage_path=path, source=source, target=target)
    except JobFailed as error:
        # The same data and settings would fail again. An HTTP error is still retried.
        raise AirflowFailException(f"The job failed: {error}") from error
