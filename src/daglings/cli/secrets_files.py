"""Reads the files that `--variables` and `--connections` name.

What Airflow's local-filesystem secrets backend can read goes to it. A file that does not parse goes there too, and
the run then names the line at fault.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from daglings.cli.terminal import warn
from daglings.errors import DaglingsError
from daglings.files import read_text
from daglings.inputs import check_nesting, too_deep
from daglings.record import Inputs, TextFile

_SETTING = re.compile(r"(?:export\s+)?([^#=]+?)\s*=\s*(.*)")
_QUOTED = re.compile(r"""(["'])(.*)\1""")
_COMMENT = re.compile(r"\s+#.*")


def with_variables(inputs: Inputs, path: Path) -> Inputs:
    """JSON is taken as `airflow variables import` takes it, so an export can be given."""
    file = _read(path)
    if file.name.endswith(".env"):
        lines = _stripped_lines(file)
        for index, name, value in _settings(lines, path):
            if _QUOTED.fullmatch(value) or _COMMENT.search(value):
                _note(path, name, "Airflow takes all that follows `=` as the value, also quotes and a `#`.")
            lines[index] = f"{name}={value}"
        return replace(inputs, variables_file=replace(file, text="\n".join(lines)))
    given = _content(file)
    if given is not None and file.name.endswith(".json"):
        return replace(inputs, variables={name: _as_imported(value) for name, value in given.items()})
    for name, value in (given or {}).items():
        if isinstance(value, dict | list):
            _note(
                path, name, "it is not text, so `var.json` does not find it. Write it as JSON, after a `|`."
            )
    return replace(inputs, variables_file=file)


def with_connections(inputs: Inputs, path: Path) -> Inputs:
    """The file can have any format of `airflow connections export`."""
    file = _read(path)
    if not file.name.endswith(".env"):
        _content(file)
        return replace(inputs, connections_file=file)
    in_json: dict[str, str | dict[str, Any]] = {}
    lines = _stripped_lines(file)
    for index, name, value in _settings(lines, path):
        if not _unquoted(value).startswith("{"):
            lines[index] = f"{name}={_unquoted(_COMMENT.sub('', value))}"
            continue
        # The backend takes each line of a .env file for a URI.
        if (fields := _json_object(_unquoted(value), path.name)) is None:
            raise DaglingsError(f"Line {index + 1} of {path.name} is not valid JSON. Fix it, and run again.")
        in_json[name], lines[index] = fields, ""
    return replace(inputs, connections=in_json, connections_file=replace(file, text="\n".join(lines)))


def _read(path: Path) -> TextFile:
    """The backend knows the format by the end of the name."""
    text = read_text(path)
    named = Path("given.env") if path.name == ".env" else path
    if named.suffix.lower() not in (".json", ".yaml", ".yml", ".env"):
        raise DaglingsError(
            f"Airflow reads .json, .yaml and .env files, and {path.name} is none of them. Rename it."
        )
    return TextFile(named.stem + named.suffix.lower(), text)


def _stripped_lines(file: TextFile) -> list[str]:
    return [line.strip() for line in file.text.split("\n")]


def _settings(lines: list[str], path: Path) -> Iterator[tuple[int, str, str]]:
    """The index, the name and the value of each line of a .env file that has them."""
    for index, line in enumerate(lines):
        if found := _SETTING.fullmatch(line):
            if prefix := re.match("AIRFLOW_(VAR|CONN)_", found[1]):
                raise DaglingsError(
                    f"Line {index + 1} of {path.name} sets an environment variable. In this file, a line starts "
                    f"with the name that the DAG uses, without {prefix[0]}. Change it, or give it with --env."
                )
            yield index, found[1], found[2]


def _unquoted(value: str) -> str:
    return found[2] if (found := _QUOTED.fullmatch(value)) else value


def _content(file: TextFile) -> dict[str, Any] | None:
    """What a JSON or YAML file holds, if it is an object. Refuses one that Airflow would misread or crash on."""
    if file.name.endswith(".json"):
        return _json_object(file.text, file.name)
    # Slow to import, and most commands are given no YAML.
    import yaml

    try:
        given = yaml.safe_load(file.text)
    except RecursionError:
        raise too_deep(file.name) from None
    except (yaml.YAMLError, ValueError):
        return None
    check_nesting(given, file.name)
    if not isinstance(given, dict):
        return None
    if isinstance(inner := given.get("airflow"), dict) and inner.keys() & {"variables", "connections"}:
        raise DaglingsError(
            f"{file.name} has the layout of Astro's airflow_settings.yaml, which Airflow does not read. "
            "Give a file from `airflow variables export` or `airflow connections export`."
        )
    return given


def _json_object(text: str, name: str) -> dict[str, Any] | None:
    """Unlike `parse_object`, it accepts the NaN that an export can hold."""
    try:
        given = json.loads(text)
    except RecursionError:
        raise too_deep(name) from None
    except ValueError:
        return None
    check_nesting(given, name)
    return given if isinstance(given, dict) else None


def _as_imported(given: Any) -> str:
    value = given["value"] if isinstance(given, dict) and "value" in given else given
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _note(path: Path, name: str, text: str) -> None:
    # Slow to import, and `run` has a better moment for it.
    from daglings.display.text import printable

    warn(printable(f"Note on `{name}` in {path.name}: {text}"))
