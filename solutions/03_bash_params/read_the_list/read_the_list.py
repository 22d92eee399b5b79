from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

# The loop is Jinja's, so it runs when the task does and sees that run's list.
READ_ALL = """
{% for name in params.files %}
echo {{ loop.index }} Reading {{ name }}
{% endfor %}
echo Files read: {{ params.files | length }}
"""

with DAG("read_the_list", params={"files": ["gauges.csv", "tides.csv"]}):
    BashOperator(task_id="read_all", bash_command=READ_ALL)
