from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.hitl import HITLEntryOperator
from airflow.sdk import DAG, Param

with DAG("corrected_price"):
    enter = HITLEntryOperator(
        task_id="enter",
        subject="What is today's price?",
        params={
            "price": Param(0, type="number", minimum=0),
            "source": Param("telephone", type="string"),
        },
    )

    record = BashOperator(
        task_id="record",
        # What a person typed reaches Bash as data, never as part of the command.
        bash_command='echo "Price $PRICE from $SOURCE"',
        env={
            "PRICE": "{{ ti.xcom_pull(task_ids='enter').params_input.price }}",
            "SOURCE": "{{ ti.xcom_pull(task_ids='enter').params_input.source }}",
        },
    )

    enter >> record
