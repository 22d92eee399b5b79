from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("pinned_receipt", params={"filename": "gauges.csv"}) as dag:
    read = BashOperator(
        task_id="read",
        bash_command="echo Reading {{ params.filename }}",
    )
    receipt = BashOperator(
        task_id="receipt",
        bash_command="echo Noting {{ params.source }} in {{ params.filename }}",
        params={"source": dag.params["filename"], "filename": "receipt.txt"},
    )
    read >> receipt
