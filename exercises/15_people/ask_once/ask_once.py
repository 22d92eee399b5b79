from airflow.sdk import DAG
from asking import AskOperator

with DAG("ask_once"):
    AskOperator(task_id="ask", subject="Publish the readings?", retries=2)
