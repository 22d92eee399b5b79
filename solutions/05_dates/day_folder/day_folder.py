from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

# Templates, so the date is that of each run and not of the last parse.
FOLDER = "{{ logical_date.strftime('year=%Y/month=%m/day=%d') }}"
NAME = "gauges_{{ ds_nodash }}.csv"

with DAG("day_folder"):
    BashOperator(task_id="export", bash_command="echo Writing " + FOLDER + "/" + NAME)
