from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.sdk import DAG
from month_to_sql import MonthToSqlOperator

with DAG("rerunnable_transfer", default_args={"conn_id": "warehouse"}):
    create = SQLExecuteQueryOperator(
        task_id="create",
        sql="CREATE TABLE IF NOT EXISTS levels (month TEXT, site TEXT, level_m DOUBLE)",
    )
    load = MonthToSqlOperator(
        task_id="load",
        source="{{ var.value.blob_store }}/gauges/alder_creek/2025/02",
        table="levels",
        month="2025-02",
    )
    create >> load
