from airflow.providers.http.operators.http import HttpOperator
from airflow.sdk import DAG

with DAG("price_by_http_operator", params={"fund": "metals"}):
    HttpOperator(
        task_id="price",
        http_conn_id="fund_api",
        # The default is POST.
        method="GET",
        endpoint="api/funds/{{ params.fund }}/price",
        data={"day": "{{ ds }}"},
        headers={"Authorization": "Bearer {{ conn.fund_api.password }}"},
        response_filter=lambda response: response.json()["price"],
        extra_options={"timeout": 30},
    )
