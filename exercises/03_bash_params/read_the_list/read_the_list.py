from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

# TODO: one numbered line for each of params.files, and then the count.
READ_ALL = """
echo 1 Reading gauges.csv
"""

with DAG("read_the_list", params={"files": ["gauges.csv", "tides.csv"]}):
    BashOperator(task_id="read_all", bash_command=READ_ALL)
