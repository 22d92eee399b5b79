from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

# TODO: work out the month before the run's.
STATEMENT = """
echo Statement
"""

with DAG("last_month"):
    BashOperator(task_id="statement", bash_command=STATEMENT)
