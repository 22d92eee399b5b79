"""What ruff says about a file. It reads code, and never runs it."""

import functools
import json
import subprocess
from typing import NamedTuple

from ruff import find_ruff_bin  # type: ignore[import-untyped]

from daglings.errors import DaglingsError

_COMMAND = (find_ruff_bin(), "check", "--isolated", "--no-cache", "--output-format=json")


class Lint(NamedTuple):
    line: int
    code: str
    message: str
    advice: str | None

    @property
    def subject(self) -> str:
        """The first name that the message quotes."""
        return self.message.partition("`")[2].partition("`")[0]


@functools.lru_cache(maxsize=8)
def lint(source: str, *options: str) -> list[Lint]:
    finished = subprocess.run(
        [*_COMMAND, *options, "-"], input=source.encode(), capture_output=True, env={}, cwd="/"
    )
    if not finished.stdout:
        raise DaglingsError(f"ruff could not run. {finished.stderr.decode(errors='replace').strip()}")
    return [
        Lint(
            found["location"]["row"],
            found["code"] or "",
            found["message"],
            found["fix"] and found["fix"]["message"],
        )
        for found in json.loads(finished.stdout)
    ]
