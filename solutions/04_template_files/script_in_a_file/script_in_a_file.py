from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("script_in_a_file", params={"files": ["gauges.csv", "tides.csv"]}):
    # The path is relative to this file's folder, wherever Airflow was started.
    BashOperator(task_id="report", bash_command="scripts/report.sh")
