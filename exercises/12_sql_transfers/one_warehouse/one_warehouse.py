from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.sdk import DAG

with DAG("one_warehouse", params={"target": "warehouse"}):
    create = SQLExecuteQueryOperator(
        task_id="create",
        conn_id="warehouse",
        sql="CREATE TABLE IF NOT EXISTS sites (name VARCHAR)",
    )
    count = SQLExecuteQueryOperator(
        task_id="count",
        conn_id="warehouse",
        sql="SELECT count(*) FROM sites",
    )
    audit = SQLExecuteQueryOperator(
        task_id="audit",
        conn_id="warehouse",
        sql="CREATE OR REPLACE TABLE last_run AS SELECT current_date AS day",
    )
    create >> count >> audit
