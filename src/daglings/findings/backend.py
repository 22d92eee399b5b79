"""The secrets backend, as the run's environment sets it up."""

import contextlib
import re
from pathlib import Path
from typing import Any

import yaml

from daglings.findings.case import Case, closest
from daglings.findings.evidence import Turn
from daglings.findings.kind import Hits, finding
from daglings.record import Place

_BACKEND = "AIRFLOW__SECRETS__BACKEND"
_OPTIONS = f"{_BACKEND}_KWARGS"
# Airflow's own names that look like those two. Three underscores end a team's name.
_LOOKALIKES = re.compile(rf"{_BACKEND}((_KWARGS)?(_CMD|_SECRET)?|_KWARG__\w+)|AIRFLOW__(WORKERS__|\w+___)\w+")


def _mapping(text: str) -> dict[str, Any]:
    with contextlib.suppress(yaml.YAMLError):
        if isinstance(content := yaml.safe_load(text), dict):
            return {str(name): value for name, value in content.items()}
    return {}


def in_secrets_file(case: Case, what: str) -> dict[str, Any]:
    """The variables or the connections in the file that the local-filesystem backend serves."""
    environment = case.evidence.environment
    if not environment.get(_BACKEND, "").endswith(".LocalFilesystemBackend"):
        return {}
    if not isinstance(path := _mapping(environment.get(_OPTIONS, "")).get(f"{what}s_file_path"), str):
        return {}
    text = case.evidence.read(str(Path(path).absolute()))
    return dict(re.findall(r"^([^#=\s]+)=(.*)", text, re.M)) if path.endswith(".env") else _mapping(text)


def misspelt_settings(case: Case) -> dict[str, str]:
    """Each environment variable that is a slip for a setting that is not there, with that setting."""
    environment = case.evidence.environment
    unknown = (name for name in environment if "SECRET" in name.upper() and not _LOOKALIKES.fullmatch(name))
    slips = {name: closest(name, (_BACKEND, _OPTIONS), 0.9) for name in unknown}
    return {name: meant for name, meant in slips.items() if meant and meant not in environment}


@finding("task", 13, "`Variable ... not found`, though a secrets backend has it")
def misspelt_setting(case: Case, turn: Turn) -> Hits:
    """The name of a setting for the secrets backend is misspelt, and Airflow ignores it."""
    for lookup in [lookup for lookup in turn.lookups if not lookup.found][:1]:
        for name, meant in misspelt_settings(case).items():
            written = (
                Place(file, number)
                for file, text in case.run.sources.items()
                for number, line in enumerate(text.split("\n"), start=1)
                if re.search(rf"\b{re.escape(name)}\b", line)
            )
            effect = "the secrets backend is off" if meant == _BACKEND else "the backend has no options"
            yield (
                next(written, None) or case.place(turn, lookup.site, lookup.name),
                f"Airflow has no setting called `{name}`, and ignores it. So {effect}, and the {lookup.what} "
                f"{case.show(lookup.name)} is not found.",
                f"Write `{meant}`.",
            )
