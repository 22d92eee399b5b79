"""Airflow passes over a secrets file that it cannot parse, as if it were empty. This says so instead."""

from pathlib import Path

from airflow.exceptions import AirflowFileParseException
from airflow.secrets.local_filesystem import load_connections_dict, load_variables

from daglings.engine.worker.parsing import CannotRun
from daglings.record import Error

_LOADERS = {"variables": load_variables, "connections": load_connections_dict}


def refuse_unreadable(files: dict[str, Path]) -> None:
    for kind, path in files.items():
        try:
            _LOADERS[kind](str(path))
        except AirflowFileParseException as error:
            first = error.parse_errors[0]
            # YAML counts lines from 0.
            line = (first.line_no or 0) + ("line " in first.message and path.suffix != ".json")
            # Its own message quotes the lines around the fault, which may hold secrets.
            raise _refusal(path, f"line {line}: {first.message.splitlines()[0]}") from None
        except Exception as error:
            raise _refusal(path, str(error)) from None


def _refusal(path: Path, reason: str) -> CannotRun:
    message = f"Airflow cannot read {path.name} ({reason.rstrip('.')}). Mend the file, and run again."
    return CannotRun(Error(type="", message=message))
