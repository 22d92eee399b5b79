from datetime import UTC, datetime

DAG = """
from airflow.sdk import DAG
from asking import AskOperator

class BuiltForEachTry(AskOperator):
    # As on a real worker, which parses the file again.
    def execute(self, context):
        with DAG(self.dag_id):
            operator = AskOperator(task_id=self.task_id, subject="Publish?")
        operator.render_template_fields(context)
        return operator.execute(context)

with DAG("{dag_id}"):
    AskOperator(task_id="gauges", subject="Publish?", retries=1)
    BuiltForEachTry(task_id="tides", subject="Publish?", retries=1)
"""
MORNING, NOON = (datetime(2025, 3, 14, hour, tzinfo=UTC) for hour in (9, 12))
SHARED = "These are the keys that both runs used."


def ask(submission, dag_id="daily", lost_replies=0, **inputs):
    services = {"review": {"lost_replies": lost_replies}}
    return submission.run(dag=DAG.format(dag_id=dag_id), services=services, **inputs)


def reviews(run):
    return run.services.get("review", {}).get("reviews", [])


def shared_keys(first, second):
    for run in (first, second):
        assert run.states == {"gauges": "success", "tides": "success"}
    return {one["key"] for one in reviews(first)} & {one["key"] for one in reviews(second)}


def test_a_retry_opens_no_second_review(submission):
    """When both tasks' first replies are lost, each retry finds its review."""
    run = ask(submission, lost_replies=2, date=NOON)
    assert run.states == {"gauges": "success", "tides": "success"}
    assert len(reviews(run)) <= 2, "This is how many reviews two tasks opened."


def test_each_task_has_its_own(submission):
    """Two tasks with one subject open two reviews, and return their ids."""
    run = ask(submission)
    assert [run["gauges"].result, run["tides"].result] == [1, 2]
    assert [one["subject"] for one in reviews(run)] == ["Publish?", "Publish?"]


def test_each_run_has_its_own(submission):
    """Two runs on one day share no key, whether or not they have logical dates."""
    undated = [ask(submission, date=None, run_after=moment) for moment in (MORNING, NOON)]
    assert shared_keys(*undated) == set(), SHARED
    assert shared_keys(ask(submission), ask(submission, lost_replies=2, date=NOON)) == set(), SHARED


def test_each_dag_has_its_own(submission):
    """Two DAGs that run for the same date share no key."""
    assert shared_keys(ask(submission), ask(submission, "weekly")) == set(), SHARED
