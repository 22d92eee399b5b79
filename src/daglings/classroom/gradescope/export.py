"""Makes the zip that an instructor uploads. It holds Daglings and the graders, and no solution."""

import json
import os
import secrets
import sys
from collections.abc import Callable
from importlib import metadata
from multiprocessing.pool import ThreadPool
from pathlib import Path

import msgspec

from daglings import grading
from daglings.classroom.executors import library_versions, package_files
from daglings.classroom.gradescope.autograder import SETTINGS, AutograderSettings
from daglings.course import Exercise
from daglings.course.archives import zipped
from daglings.course.excerpts import for_grading
from daglings.display.text import result_text
from daglings.engine.limits import CORES
from daglings.errors import DaglingsError
from daglings.files import write_atomically

_PROJECT = """\
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "daglings"
version = "{version}"
dependencies = {dependencies}

[project.entry-points."daglings.services"]
{services}
"""


def export(
    exercises: list[Exercise], target: Path, unconfined: bool, on_progress: Callable[[int, int], None]
) -> None:
    if target.exists():
        raise DaglingsError(f"{target} exists. Remove it, or name another file.")
    target.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(target.parent, os.W_OK):
        raise DaglingsError(f"{target.parent} is not a folder that you can write in. Name another file.")
    files = {name: Path(__file__).with_name(name).read_bytes() for name in ("setup.sh", "run_autograder")}
    files[SETTINGS] = msgspec.json.encode(AutograderSettings(secrets.token_hex(16), unconfined))
    files |= {f"course/{name}": content for name, content in for_grading(exercises).items()}
    files |= {f"package/daglings/{name}": content for name, content in package_files().items()}
    _check_solutions(exercises, on_progress)
    write_atomically(target, zipped(files | {name: text.encode() for name, text in _recipe().items()}))


def _check_solutions(exercises: list[Exercise], on_progress: Callable[[int, int], None]) -> None:
    """The autograder has no solutions, so this is the last place where a faulty grader can be noticed."""
    solved = [(one, files) for one in exercises if (files := one.solution())]
    on_progress(0, len(solved))
    with ThreadPool(CORES + 1) as pool:
        for done, result in enumerate(pool.imap_unordered(lambda job: grading.check(*job), solved), 1):
            if result.status != "passed":
                raise DaglingsError(f"The solution fails its grader. Fix one of them.\n{result_text(result)}")
            on_progress(done, len(solved))


def _recipe() -> dict[str, str]:
    """Installs the versions that the exercises were verified with here."""
    needs = [need for need in metadata.requires("daglings") or [] if "extra ==" not in need]
    services = metadata.distribution("daglings").entry_points.select(group="daglings.services")
    project = _PROJECT.format(
        version=metadata.version("daglings"),
        dependencies=json.dumps(needs, indent=4),
        services="\n".join(f'{one.name} = "{one.value}"' for one in services),
    )
    return {
        "package/pyproject.toml": project,
        "pins.txt": "".join(f"{pin}\n" for pin in library_versions()),
        "python-version": f"{sys.version_info.major}.{sys.version_info.minor}\n",
    }
