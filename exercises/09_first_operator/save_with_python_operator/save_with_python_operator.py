from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG
from saving import save_facts

with DAG("save_with_python_operator", params={"fund": "metals"}):
    # TODO: a PythonOperator with the id "save".
    ...
