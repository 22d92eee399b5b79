from airflow.sdk import DAG
from fund_operators import HoldingOperator

with DAG("holding_operator"):
    HoldingOperator(task_id="copper", fund="metals", commodity="Copper")
    HoldingOperator(task_id="wheat", fund="grain", commodity="Wheat", minimum=1000)
