from airflow.sdk import DAG

with DAG("holding_operator"):
    # TODO: import your operator, and make the tasks "copper" and "wheat".
    ...
