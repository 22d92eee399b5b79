"""Reads each day's deliveries: a task for each regular file, and one for any extras.

Trigger it with a conf such as {"extras": ["late.csv"]} to read more files in one run.
"""

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, Param

REGULAR_FILES = ["gauges.csv", "tides.csv", "prices.csv"]

# Names are pasted into a shell command, so Airflow is told to refuse any but plain ones.
PLAIN_NAME = {"type": "string", "pattern": r"^\w[\w.-]*\Z"}

READ_EXTRAS = """
{% for name in params.extras %}
echo Reading {{ name }}
{% endfor %}
echo Extra files read: {{ params.extras | length }}
"""

with DAG(
    "file_reader",
    doc_md=__doc__,
    params={"extras": Param([], type="array", items=PLAIN_NAME)},
    tags=["lesson 3"],
):
    read_extras = BashOperator(task_id="read_extras", bash_command=READ_EXTRAS)

    for filename in REGULAR_FILES:
        read = BashOperator(
            task_id=f"read_{filename.removesuffix('.csv')}",
            bash_command="echo Reading {{ params.regular_file }}",
            # A conf can override any param. With one allowed value, the task fails instead.
            params={"regular_file": Param(filename, const=filename)},
        )
        read >> read_extras
