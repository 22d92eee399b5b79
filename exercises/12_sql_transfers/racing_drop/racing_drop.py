from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("racing_drop", default_args={"conn_id": "warehouse"}):
    drop = SQLExecuteQueryOperator(task_id="drop", sql="DROP TABLE readings")
    load = SQLExecuteQueryOperator(
        task_id="load",
        sql="CREATE TABLE readings AS SELECT * FROM 'delivery.csv'",
        trigger_rule="always",
    )
    alarm = BashOperator(
        task_id="alarm",
        bash_command="echo The readings were not rebuilt; exit 1",
        trigger_rule="all_done",
    )
    drop >> [load, alarm]
