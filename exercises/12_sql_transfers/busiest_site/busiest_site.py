from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("busiest_site", default_args={"conn_id": "warehouse"}):
    busiest = SQLExecuteQueryOperator(
        task_id="busiest",
        sql="SELECT site, count(*) FROM readings GROUP BY site ORDER BY 2 DESC LIMIT 1",
    )
    report = BashOperator(
        task_id="report",
        bash_command="echo {{ ti.xcom_pull(task_ids='busiest') }}",
    )
    busiest >> report
