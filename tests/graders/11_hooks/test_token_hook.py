DAG = """
from airflow.sdk import DAG, task
from token_hook import FundApiHook

hook = FundApiHook(conn_id={conn_id!r})

with DAG("grader"):
    @task
    def ask():
        return hook.get("api/funds/grain/price", dict(day="2025-03-14"))["price"]

    ask()
"""
MOVED_DAG = """
import json, os
from airflow.sdk import DAG, task
from token_hook import FundApiHook

with DAG("grader"):
    @task
    def ask():
        moved = json.loads(os.environ["AIRFLOW_CONN_FUND_API"]) | {"schema": "https", "host": "localhost"}
        os.environ["AIRFLOW_CONN_MOVED_API"] = json.dumps(moved)
        return FundApiHook(conn_id="moved_api").get("api/funds/grain/price", dict(day="2025-03-14"))

    ask()
"""


def test_the_dag_follows_a_new_token(submission, draw):
    """Your DAG's `price` works after the token has changed."""
    date, price = draw.date(), draw.number(100, 9000) + 0.5
    scenario = {"token": f"token-{draw.word()}", "funds": {"metals": {"prices": {f"{date:%F}": price}}}}
    assert submission.run(date=date, services={"fund": scenario})["price"].result == price


def test_uses_the_named_connection(submission, draw):
    """The address and the token come from whichever connection `conn_id` names."""
    conn_id, price = f"{draw.word()}_api", draw.number(100, 9000) + 0.5
    scenario = {"api_conn_id": conn_id, "token": f"token-{draw.word()}", "funds": {"grain": {"price": price}}}
    run = submission.run(
        dag=DAG.format(conn_id=conn_id),
        dag_id="grader",
        services={"fund": scenario},
        variables={"fund_url": "retired"},
    )
    assert run["ask"].result == price, f"The hook was given conn_id={conn_id!r}."


def test_making_one_looks_nothing_up(submission):
    """A file that makes a hook loads, even if the connection does not exist."""
    assert submission.parse(dag=DAG.format(conn_id="not_made_yet"), dag_id="grader").task_ids == ["ask"]


def test_raises_on_an_error(submission):
    """`get` still raises when the server answers with an error."""
    run = submission.run(services={"fund": {"always": 500}})
    assert "500" in str(run["price"].error)


def test_follows_the_schema_and_the_host(submission):
    """A connection for `https://localhost` is called at that address."""
    # The practice server speaks only HTTP, so the attempt fails, and its error says where it went.
    run = submission.run(dag=MOVED_DAG, dag_id="grader")
    called = "HTTPSConnectionPool(host='localhost'" in str(run["ask"].error)
    assert called, "The hook did not try https://localhost. Use the connection's schema and host."
