from airflow.providers.http.operators.http import HttpOperator
from airflow.sdk import DAG

with DAG("price_by_http_operator", params={"fund": "metals", "api": "fund_api"}):
    HttpOperator(
        task_id="price",
        http_conn_id="{{ params.api }}",
        # The default is POST.
        method="GET",
        endpoint="api/funds/{{ params.fund }}/price",
        data={"day": "{{ macros.ds_add(ds, -1) }}"},
        # From the same param as the address, so that no API gets another's token.
        headers={"Authorization": "Bearer {{ conn[params.api].password }}"},
        # A 200 says only that the server answered.
        response_check=lambda response: response.json()["price"] != 0,
        response_filter=lambda response: response.json()["price"],
        extra_options={"timeout": 30},
    )
