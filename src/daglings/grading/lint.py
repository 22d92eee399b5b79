"""What ruff's rules for Airflow 3 say about a file. ruff reads code, and never runs it."""

import json
import subprocess
import sys

from daglings.errors import DaglingsError


def leftovers(source: str) -> list[str]:
    """A line for each thing that Airflow 3 has removed or moved, with ruff's advice under it."""
    options = ["--isolated", "--no-cache", "--ignore-noqa", "--select=AIR3", "--output-format=json"]
    finished = subprocess.run(
        [sys.executable, "-m", "ruff", "check", *options, "--stdin-filename=dag.py", "-"],
        input=source,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    if not finished.stdout:
        raise DaglingsError(f"ruff could not run. {finished.stderr.strip()}")
    lines = []
    for found in json.loads(finished.stdout):
        advice = f"\n  {found['fix']['message']}" if found["fix"] else ""
        lines.append(f"line {found['location']['row']}: {found['code']} {found['message']}{advice}")
    return lines
