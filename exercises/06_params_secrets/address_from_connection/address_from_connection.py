from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

# TODO: build the line from the connection that params.conn_id names.
FETCH = """
echo "Fetching https://fund.example/prices as reader"
"""

with DAG("address_from_connection", params={"conn_id": "fund_site"}):
    BashOperator(task_id="fetch", bash_command=FETCH)
