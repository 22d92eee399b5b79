from datetime import timedelta

from airflow.providers.standard.sensors.python import PythonSensor
from airflow.sdk import DAG, PokeReturnValue, task
from airflow.sdk.exceptions import AirflowFailException
from review_hook import ReviewHook


@task
def ask() -> int:
    request = {"subject": "Publish the readings?"}
    return ReviewHook().call("POST", "api/reviews", request)["id"]


def check(review_id: int) -> PokeReturnValue:
    review = ReviewHook().call("GET", f"api/reviews/{review_id}")
    if review["status"] == "rejected":
        # A decision is final, so a retry would only read it again.
        raise AirflowFailException(f"Rejected: {review['comment']}")
    return PokeReturnValue(review["status"] == "approved", xcom_value=review["comment"])


@task
def publish() -> None:
    print("Published")


with DAG("heed_the_reviewer", default_args={"retries": 3}):
    wait = PythonSensor(
        task_id="wait",
        python_callable=check,
        op_args=[ask()],
        mode="reschedule",
        poke_interval=timedelta(minutes=15),
        timeout=timedelta(hours=8),
    )
    wait >> publish()
