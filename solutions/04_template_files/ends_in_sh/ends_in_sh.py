from pathlib import Path

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("ends_in_sh", params={"tools": str(Path(__file__).parent / "vendor")}):
    BashOperator(
        task_id="sweep",
        # Keep the last space: without it, Airflow takes this for a template's name.
        bash_command="bash {{ params.tools }}/sweep.sh ",
    )
