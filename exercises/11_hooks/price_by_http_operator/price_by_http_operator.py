from airflow.providers.http.operators.http import HttpOperator
from airflow.sdk import DAG

with DAG("price_by_http_operator", params={"fund": "metals"}):
    HttpOperator(
        task_id="price",
        http_conn_id="fund_api",
        # TODO: the request, and what to keep of the answer.
        extra_options={"timeout": 30},
    )
