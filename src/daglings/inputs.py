"""A run's inputs, read from what people type."""

import json
import math
from argparse import ArgumentParser, Namespace
from datetime import UTC, datetime
from typing import Any, TypeVar

import msgspec

from daglings.errors import DaglingsError
from daglings.record import Request

MAX_NESTING = 50

_Shape = TypeVar("_Shape")


def parse_date(text: str) -> datetime:
    """An ISO date or time, in UTC unless it says otherwise. 01/02/2025 is refused: it has two readings."""
    try:
        date = datetime.fromisoformat(text.strip().upper().replace("/", "-"))
    except ValueError:
        raise DaglingsError(
            f"Cannot read {text!r} as a date. Write the year first: 2025-03-14, or 2025-03-14T20:05+01:00."
        ) from None
    return date if date.tzinfo else date.replace(tzinfo=UTC)


def _parse_json(text: str, what: str) -> Any:
    try:
        return _typed_json(text)
    except RecursionError:
        raise too_deep(what) from None
    except ValueError as error:
        raise DaglingsError(
            f'{what} is not valid JSON: {error}. Names and text need double quotes: {{"filename": "a.csv"}}.'
        ) from None


def parse_runs(text: str) -> list[dict[str, Any]]:
    """A JSON list of runs, or one run."""
    value = _parse_json(text, "--runs")
    runs = value if isinstance(value, list) else [value]
    if not all(isinstance(run, dict) for run in runs):
        raise DaglingsError(
            '--runs must be a list of JSON objects, such as [{"dag_id": "prices", "after": 600}].'
        )
    check_nesting(runs, "--runs")
    return runs


def add_scheduler_options(parser: ArgumentParser) -> None:
    """Those that `%%dag` and `daglings run` read alike. The backfill's have the names of Airflow's own command."""
    parser.add_argument(
        "--other-dags", action="store_true", help="also execute the runs that assets and operators start"
    )
    parser.add_argument(
        "--backfill", nargs=2, type=parse_date, metavar=("FROM", "TO"), help="run a backfill over these dates"
    )
    parser.add_argument("--max-active-runs", type=int, metavar="N", help="of the backfill; by default, 10")
    parser.add_argument(
        "--run-backwards", action="store_true", default=None, help="start the backfill with its last date"
    )
    parser.add_argument(
        "--reprocess-behavior",
        choices=("none", "failed", "completed"),
        help="which existing runs the backfill runs again; by default, none",
    )


def backfill_of(options: Namespace) -> dict[str, Any] | None:
    names = ("max_active_runs", "run_backwards", "reprocess_behavior")
    given = {name: value for name in names if (value := getattr(options, name)) is not None}
    if options.backfill:
        return dict(zip(("from_date", "to_date"), options.backfill, strict=True)) | given
    if given:
        option = f"--{min(given).replace('_', '-')}"
        raise DaglingsError(f"{option} is an option of a backfill. Add --backfill FROM TO, or leave it out.")
    return None


def parse_object(text: str, what: str) -> dict[str, Any]:
    """A JSON object, such as a run's conf."""
    value = _parse_json(text, what)
    if not isinstance(value, dict):
        raise DaglingsError(f'{what} must be a JSON object, such as {{"filename": "a.csv"}}.')
    check_nesting(value, what)
    return value


def check_nesting(value: Any, what: str) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_NESTING):
        items = (item for one in level for item in (one.values() if isinstance(one, dict) else one))
        # By id, since YAML's aliases can repeat one list any number of times.
        level = list({id(item): item for item in items if isinstance(item, dict | list)}.values())
    if level:
        raise too_deep(what)


def too_deep(what: str) -> DaglingsError:
    return DaglingsError(f"{what} is nested over {MAX_NESTING} deep. Flatten it.")


def xcom_address(text: str) -> tuple[str, str]:
    """The task's id and the key, from TASK or TASK:KEY."""
    task_id, _, key = text.partition(":")
    return task_id, key or "return_value"


def parse_xcoms(given: list[str]) -> dict[str, dict[str, Any]]:
    """XComs by task and key, each written as TASK[:KEY]=JSON."""
    xcoms: dict[str, dict[str, Any]] = {}
    for text in given:
        address, equals, value = text.partition("=")
        task_id, key = xcom_address(address)
        try:
            if not (task_id and equals):
                raise ValueError("it does not start with TASK=")
            parsed = _typed_json(value)
        except (ValueError, RecursionError) as error:
            raise DaglingsError(
                f"Cannot read the --xcom for `{address}`: {error}. Write TASK=JSON or TASK:KEY=JSON. Text needs "
                """double quotes, inside the shell's single ones: --xcom 'extract="a.csv"'."""
            ) from None
        check_nesting(parsed, f"The --xcom for `{address}`")
        xcoms.setdefault(task_id, {})[key] = parsed
    return xcoms


def _typed_json(text: str) -> Any:
    # In an ASCII locale, Python keeps the other bytes of an argument as surrogates.
    return json.loads(text.encode(errors="surrogateescape"), parse_constant=_finite, parse_float=_finite)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not allowed")
    return number


def convert(given: Any, shape: type[_Shape], what: str) -> _Shape:
    """Plain data as a struct, or an error that lists the struct's keys."""
    try:
        return msgspec.convert(given, shape)
    except msgspec.ValidationError as error:
        keys = ", ".join(shape.__annotations__)
        raise DaglingsError(f"{what} cannot be used: {error}. Its keys are {keys}.") from None


def check_request(request: Request) -> Request:
    """Refuses what cannot be sent to the engine, or what a worker could not read."""
    try:
        msgspec.json.decode(msgspec.json.encode(request), type=Request)
    except UnicodeEncodeError:
        # The text itself may be a secret.
        raise DaglingsError(
            "A path, an option or a value in a given file is not valid UTF-8 text. Rename or retype it."
        ) from None
    except (msgspec.ValidationError, TypeError) as error:
        raise DaglingsError(f"An input has the wrong type: {error}.") from None
    return request
