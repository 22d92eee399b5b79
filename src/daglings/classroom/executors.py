"""Where the graders run: on this machine, or on a cluster (see `cluster`)."""

import sys
from collections.abc import Callable
from functools import cache
from importlib import metadata
from typing import NamedTuple

from daglings import engine, grading
from daglings.course import Exercise
from daglings.engine.home import PACKAGE
from daglings.engine.limits import CORES
from daglings.errors import DaglingsError
from daglings.files import digest
from daglings.results import Result

# Every machine of a cluster must have the same versions of these. The others may differ with its platform.
_GRADING_LIBRARIES = ("apache-airflow", "jinja2", "pytest", "ruff")


class Executor(NamedTuple):
    check: Callable[[Exercise, dict[str, str], str], Result]
    """Takes an exercise, an answer and a seed. It is called from many threads."""
    width: int
    """How many calls at once keep it busy."""
    protections: list[str]


def local_executor() -> Executor:
    grading.warm_up()
    return Executor(
        lambda exercise, files, seed: grading.check(exercise, files, seed=seed),
        CORES + 1,
        engine.protections(),
    )


def require_confinement(protections: list[str]) -> None:
    if "files" not in protections:
        raise DaglingsError(
            "This system cannot keep a submission away from your files, so students' code could read or change "
            "them, the solutions and the marks. Grade on Linux 5.19 or newer. "
            "In a throwaway machine or container, add --unconfined to go on."
        )


def package_files() -> dict[str, bytes]:
    """The files of Daglings itself, without the course."""
    names = (path.relative_to(PACKAGE) for path in sorted(PACKAGE.rglob("*")) if path.is_file())
    return {
        name.as_posix(): (PACKAGE / name).read_bytes()
        for name in names
        if not any(part.startswith((".", "bundled", "__pycache__")) for part in name.parts)
    }


@cache
def library_versions() -> list[str]:
    # Each use of a distribution's name or version would parse its metadata again.
    libraries = (one.metadata for one in metadata.distributions())
    return sorted({f"{one['Name']}=={one['Version']}" for one in libraries if one["Name"] != "daglings"})


@cache
def code_fingerprint() -> str:
    return digest([package_files(), [metadata.version(name) for name in _GRADING_LIBRARIES]])


def installation_fingerprint() -> str:
    """Changes with any file of Daglings, any installed library, and Python."""
    return digest([code_fingerprint(), library_versions(), sys.version])
