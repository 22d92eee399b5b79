"""Findings about loading a file here: what this installation lacks, and what confinement refused."""

import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from importlib import metadata, util
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec.structs import replace

from daglings.linting import lint
from daglings.record import Error, Finding, Place, Run

AttemptKind = Literal["network", "write"]

_PACKAGE = Path(__file__).parents[1]
_PROVIDER = "apache-airflow-providers-"
# Common libraries whose package is not named after the module.
_PACKAGES = {
    "cosmos": "astronomer-cosmos",
    "cv2": "opencv-python",
    "dagfactory": "dag-factory",
    "dotenv": "python-dotenv",
    "psycopg2": "psycopg2-binary",
    "sklearn": "scikit-learn",
    "snowflake": "snowflake-connector-python",
}


class Attempt(NamedTuple):
    what: AttemptKind
    target: str
    place: Place


def attempt_finding(attempt: Attempt) -> Finding:
    action = f"connect to `{attempt.target}`" if attempt.what == "network" else f"write to `{attempt.target}`"
    return Finding(
        kind=f"{attempt.what}-at-parse-time",
        severity="warning",
        file=attempt.place.file,
        line=attempt.place.line,
        message=f"This line tried to {action} outside any task, and Daglings blocked that. "
        "Airflow runs a file's top-level code each time that it parses the file.",
        fix="Move it into a task. To let it happen here, add `--unconfined`.",
    )


def with_setup_findings(run: Run) -> Run:
    """Name a missing package, or syntax that this Python is too old for, if that kept the file from loading."""
    if not (run.state == "broken" and run.error and (place := run.error.place)):
        return run
    source = run.sources.get(place.file, "")
    for kind, message, fix in (*_missing_package(run.error, source), *_newer_syntax(run.error, source)):
        others = [one for one in run.findings if (one.file, one.line) != (place.file, place.line)]
        # A rule may know better why a module is missing: Airflow 3 has removed it.
        if kind != "missing-module" or others == run.findings:
            found = Finding(kind=kind, file=place.file, line=place.line, message=message, fix=fix)
            return replace(run, findings=[found, *others])
    return run


def _missing_package(error: Error, source: str) -> Iterator[tuple[str, str, str]]:
    if not (missing := re.match(r"No module named '([\w.]+)'$", error.message)):
        return
    module = missing[1]
    # The error names only the first missing part, such as airflow.providers.microsoft.
    line = "".join(source.split("\n")[(error.line or 1) - 1 :][:1])
    written = re.findall(rf"{re.escape(module)}[\w.]*", line)
    if provider := _provider_of([*written, module][0]):
        message = f"The provider `{provider}` is not installed where Daglings runs."
        yield "missing-provider", message, f"Run `{install_command(provider)}`."
    elif "." not in module:
        command = install_command(_PACKAGES.get(module, "PACKAGE"))
        yield (
            "missing-module",
            f"There is no module `{module}` in the DAG folder, in plugins/, or where Daglings runs.",
            f"If it is a library, install its package with `{command}`. If it is yours, check its name and "
            "`--dags-folder`.",
        )


def _provider_of(module: str) -> str | None:
    """The provider that has this module, if it is not installed. Airflow's extras list every provider."""
    if not module.startswith("airflow.providers."):
        return None
    wanted = _PROVIDER + re.sub(r"[._]", "-", module.removeprefix("airflow.providers.")) + "-"
    known = re.findall(rf"{_PROVIDER}[\w-]+", " ".join(metadata.requires("apache-airflow") or []))
    name = max((one for one in known if wanted.startswith(f"{one}-")), key=len, default=None)
    return name if name and not list(metadata.distributions(name=name)) else None


def install_command(package: str) -> str:
    """Installs into the Python that runs Daglings, and changes no version that Daglings has pinned."""
    places = (_PACKAGE / "bundled/pins.txt", _PACKAGE.parents[1] / "pins.txt")
    pins = [word for path in places if path.is_file() for word in ("-c", str(path))][:2]
    # The launcher keeps a uv of its own.
    uv = shutil.which("uv") or shutil.which("uv", path=f"{sys.prefix}/uv/bin")
    if uv or not util.find_spec("pip"):
        # A worker writes no bytecode, so it would compile the package again each time.
        options = ["--compile-bytecode", "--python", sys.executable]
        return shlex.join([uv or "uv", "pip", "install", *options, *pins, package])
    return shlex.join([sys.executable, "-m", "pip", "install", *pins, package])


def _newer_syntax(error: Error, source: str) -> Iterator[tuple[str, str, str]]:
    if error.type != "SyntaxError":
        return
    major, minor = sys.version_info[:2]
    problems = lint(source, f"--target-version=py{major}{minor}")
    invalid = [one.message for one in problems if not re.fullmatch(r"[A-Z]+\d+", one.code)]
    needed = [int(found[1]) for one in invalid if (found := re.search(r"added in Python 3\.(\d+)", one))]
    if needed and len(needed) == len(invalid):
        yield (
            "newer-python-syntax",
            f"This file needs Python 3.{max(needed)}, and Daglings runs on {major}.{minor}. {invalid[0]}.",
            "Install Daglings on the same version of Python as your Airflow.",
        )
