"""What ruff's rules for Airflow 3 say about an answer."""

from daglings.linting import lint


def leftovers(source: str) -> list[str]:
    """A line for each thing that Airflow 3 has removed or moved, with ruff's advice under it."""
    return [
        f"line {line}: {code} {message}" + (f"\n  {advice}" if advice else "")
        for line, code, message, advice in lint(source, "--ignore-noqa", "--select=AIR3")
    ]
