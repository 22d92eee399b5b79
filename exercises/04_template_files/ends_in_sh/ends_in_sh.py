from pathlib import Path

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("ends_in_sh", params={"tools": str(Path(__file__).parent / "vendor")}):
    BashOperator(
        task_id="sweep",
        bash_command="bash {{ params.tools }}/sweep.sh",
    )
