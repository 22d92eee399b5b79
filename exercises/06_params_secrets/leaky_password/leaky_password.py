from pathlib import Path

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

SIGN_IN = """
export SITE_PASSWORD={{ conn.fund_site.password | urlencode }}
bash "{{ params.client }}" {{ conn.fund_site.host }}
echo "Tried {{ conn.fund_site.password }}"
"""

with DAG("leaky_password", params={"client": str(Path(__file__).parent / "client.sh")}):
    BashOperator(task_id="sign_in", bash_command=SIGN_IN)
