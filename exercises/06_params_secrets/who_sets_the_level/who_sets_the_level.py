from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, Param, Variable

USUAL_LEVEL = int(Variable.get("flood_cm"))

WATCH = """
echo "Warn above {{ params.flood_cm }}, evacuate above {{ params.flood_cm + 100 }}"
"""

with DAG("who_sets_the_level", params={"flood_cm": Param(USUAL_LEVEL, type="integer")}):
    BashOperator(task_id="watch", bash_command=WATCH)
