from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

LIST_SITES = """
grep -v "^site," -- "$FILE" | cut -d, -f1 | sort -u > "sites_$REGION.txt"
echo "Listed the sites"
"""

with DAG("honest_pipeline", params={"filename": "gauges.csv"}):
    list_sites = BashOperator(
        task_id="list_sites",
        bash_command=LIST_SITES,
        cwd="{{ var.value.inbox }}",
        env={"FILE": "{{ params.filename }}"},
        append_env=True,
    )
    publish = BashOperator(task_id="publish", bash_command="echo Published")
    list_sites >> publish
