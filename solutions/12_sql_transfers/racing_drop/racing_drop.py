from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("racing_drop", default_args={"conn_id": "warehouse"}):
    # A missing table is what this task wants, so it is no failure.
    drop = SQLExecuteQueryOperator(task_id="drop", sql="DROP TABLE IF EXISTS readings")
    # The default rule, all_success, is right: any failure of the drop is now a real one.
    load = SQLExecuteQueryOperator(
        task_id="load",
        sql="CREATE TABLE readings AS SELECT * FROM 'delivery.csv'",
    )
    alarm = BashOperator(
        task_id="alarm",
        bash_command="echo The readings were not rebuilt; exit 1",
        # To this rule, a load that is upstream_failed has failed too.
        trigger_rule="one_failed",
    )
    drop >> load >> alarm
