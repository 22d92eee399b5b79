from datetime import UTC, datetime

DAG = """
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("grader"):
    BashOperator(
        task_id="years",
        bash_command="echo {{ macros.gauge.water_year(ds) }} {{ macros.gauge.water_year('2031-10-01') }}",
    )
"""
OTHER_PLUGIN = {
    "package/pyproject.toml": """
[build-system]
requires = ["flit_core>=3.11,<5"]
build-backend = "flit_core.buildapi"

[project]
name = "gauge-provider"
version = "2.0.0"
description = "A version whose macro always gives 1999"

[project.entry-points."airflow.plugins"]
gauge = "gauge_provider.graders_plugin:GaugePlugin"
""",
    "package/src/gauge_provider/graders_plugin.py": """
from airflow.sdk.plugins_manager import AirflowPlugin


def water_year(day):
    return 1999


class GaugePlugin(AirflowPlugin):
    name = "gauge"
    macros = (water_year,)
""",
}


def test_any_dag_has_the_macro(submission):
    """A DAG with no import can call `macros.gauge.water_year`."""
    assert submission.run(dag=DAG)["years"].output == ["2025 2032"]


def test_the_dag_announces_the_water_year(submission, draw):
    """Your DAG's `announce` prints the water year of the logical date."""
    year, month = draw.number(2025, 2026), draw.pick([9, 10])
    run = submission.run(date=datetime(year, month, 15, tzinfo=UTC))
    assert run["announce"].output == [f"Water year {year + (month == 10)}"]


def test_the_dag_uses_the_plugin(submission):
    """With a plugin whose macro always gives 1999, your DAG's `announce` prints that year."""
    assert submission.run(files=OTHER_PLUGIN)["announce"].output == ["Water year 1999"]


def test_the_dag_has_no_macros_of_its_own(submission):
    """Your DAG has no `user_defined_macros`."""
    assert submission.parse().settings["user_defined_macros"] == []
