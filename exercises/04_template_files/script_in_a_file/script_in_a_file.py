from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("script_in_a_file", params={"files": ["gauges.csv", "tides.csv"]}):
    BashOperator(
        task_id="report",
        # TODO: name the file here.
        bash_command=(
            'echo "Report for {{ ds }}"\n'
            "{% for name in params.files %}\n"
            'echo "- {{ name }}"\n'
            "{% else %}\n"
            'echo "Nothing arrived"\n'
            "{% endfor %}"
        ),
    )
