from datetime import date

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

# TODO: write gauge_code and water_year, and give them to the DAG.

with DAG("house_helpers", params={"gauge": 42}):
    BashOperator(task_id="archive", bash_command="archive.sh")
