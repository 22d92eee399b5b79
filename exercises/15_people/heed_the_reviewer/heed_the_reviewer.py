from datetime import timedelta

from airflow.providers.standard.sensors.python import PythonSensor
from airflow.sdk import DAG, PokeReturnValue, task
from airflow.sdk.exceptions import AirflowFailException
from review_hook import ReviewHook


@task
def ask() -> int:
    request = {"subject": "Publish the readings?"}
    return ReviewHook().call("POST", "api/reviews", request)["id"]


def check(review_id: int):
    review = ReviewHook().call("GET", f"api/reviews/{review_id}")
    return review["status"] != "pending"


@task
def publish() -> None:
    print("Published")


with DAG("heed_the_reviewer", default_args={"retries": 3}):
    wait = PythonSensor(
        task_id="wait",
        python_callable=check,
        op_args=[ask()],
        poke_interval=timedelta(minutes=15),
        # Four tries of two hours each.
        timeout=timedelta(hours=2),
    )
    wait >> publish()
