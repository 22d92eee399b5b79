from airflow.providers.http.operators.http import HttpOperator
from airflow.sdk import DAG

with DAG("price_by_http_operator", params={"fund": "metals", "api": "fund_api"}):
    HttpOperator(
        task_id="price",
        http_conn_id="fund_api",
        # TODO: the run's connection, the request, and what to make of the answer.
        extra_options={"timeout": 30},
    )
