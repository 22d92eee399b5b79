from datetime import date

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG


def gauge_code(number: int | str) -> str:
    return f"G-{int(number):05}"


def water_year(day: str) -> int:
    """A water year starts on 1 October, and is named after the year in which it ends."""
    parsed = date.fromisoformat(day)
    return parsed.year + 1 if parsed.month >= 10 else parsed.year


with DAG(
    "house_helpers",
    params={"gauge": 42},
    # The functions themselves, not their results: the template calls them at run time.
    user_defined_filters={"gauge_code": gauge_code},
    user_defined_macros={"water_year": water_year},
):
    BashOperator(task_id="archive", bash_command="archive.sh")
