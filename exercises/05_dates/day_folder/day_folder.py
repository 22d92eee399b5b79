from datetime import UTC, datetime

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

# TODO: make these two into templates that use the run's date.
FOLDER = datetime.now(UTC).strftime("year=%Y/month=%m/day=%d")
NAME = datetime.now(UTC).strftime("gauges_%Y%m%d.csv")

with DAG("day_folder"):
    BashOperator(task_id="export", bash_command="echo Writing " + FOLDER + "/" + NAME)
