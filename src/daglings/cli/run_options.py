"""The options that say which run of a DAG file is meant. `run`, `render` and `lint` share them."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from daglings.cli.secrets_files import with_connections, with_variables
from daglings.cli.terminal import warn
from daglings.course.dag_files import request_for
from daglings.errors import DaglingsError
from daglings.files import read_text
from daglings.inputs import check_request, parse_date, parse_object, parse_xcoms
from daglings.project import FILE_SECONDS, MOST_SECONDS
from daglings.record import Inputs, Request


def seconds(text: str) -> float:
    if not 0 < float(text) <= MOST_SECONDS:
        raise ArgumentTypeError(f"give a number of seconds, above 0 and up to {MOST_SECONDS}")
    return float(text)


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise ArgumentTypeError("write it as NAME=VALUE")
    return name, value


def add_arguments(parser: ArgumentParser, verb: str) -> None:
    parser.add_argument("file", type=Path, help="the DAG file")
    parser.add_argument("--dag-id", metavar="ID", help="which DAG, if the file has several")
    parser.add_argument(
        "--task", action="append", default=[], metavar="ID", help=f"{verb} only this task; repeatable"
    )
    parser.add_argument(
        "--xcom",
        action="append",
        default=[],
        metavar="TASK[:KEY]=JSON",
        help="what a task returned, or pushed under a key; repeatable",
    )
    date = parser.add_mutually_exclusive_group()
    date.add_argument(
        "--date",
        type=parse_date,
        metavar="D",
        help="a manual run with this logical date; by default, the run that the schedule would start",
    )
    date.add_argument("--no-date", action="store_true", help="a run with no logical date")
    parser.add_argument(
        "--run-type",
        choices=("scheduled", "manual", "asset_triggered"),
        help="how the run was started; with --date, `scheduled` is the schedule's run for that date",
    )
    parser.add_argument("--conf", default="{}", metavar="JSON", help="the run's conf, or @FILE to read it")
    add_project_options(parser)
    parser.add_argument(
        "--timeout",
        type=seconds,
        metavar="S",
        help=f"seconds in all; by default, {FILE_SECONDS}{' for each task' * (verb == 'run')}",
    )
    parser.add_argument("--traceback", action="store_true", help="show full stack traces")
    parser.add_argument("--json", action="store_true", help="print the whole record as JSON")


def add_project_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--variables",
        type=Path,
        metavar="F",
        help="a .json, .yaml or .env file of variables, or Airflow's export of them",
    )
    parser.add_argument("--connections", type=Path, metavar="F", help="the same, of connections")
    parser.add_argument(
        "--env",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="set an environment variable; repeatable",
    )
    parser.add_argument(
        "--dags-folder",
        type=Path,
        metavar="DIR",
        help="by default, the nearest folder upward named dags, or else the file's own",
    )


def add_unconfined_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--unconfined", action="store_true", help="let top-level code use the network and change files"
    )


def project_inputs(options: Namespace) -> Inputs:
    given = Inputs(date=datetime.now(UTC).replace(microsecond=0), env=dict(options.env))
    if options.variables:
        given = with_variables(given, options.variables)
    return with_connections(given, options.connections) if options.connections else given


def inputs(options: Namespace) -> Inputs:
    given = project_inputs(options)
    return replace(
        given,
        date=None if options.no_date else options.date or given.date,
        conf=json_object(options.conf, "--conf", dict[str, Any]),
        xcoms=parse_xcoms(options.xcom),
    )


def request(options: Namespace, given: Inputs) -> Request:
    if options.run_type == "scheduled" and options.no_date:
        raise DaglingsError("A scheduled run has a logical date. Leave out --no-date.")
    wanted = replace(
        request_for(options.file, given, options.dags_folder),
        dag_id=options.dag_id,
        tasks=options.task,
        run_type=options.run_type,
        by_schedule=not (options.date or options.no_date),
        timeout=options.timeout or FILE_SECONDS,
        timeout_per_task=options.timeout is None,
    )
    return check_request(wanted)


def json_object(given: str, option: str, shape: Any) -> dict[str, Any]:
    if given.lower().endswith(".json") and not given.startswith("@"):
        raise DaglingsError(f"{option} takes JSON. To read it from a file, write {option} @{given}.")
    text = read_text(Path(given[1:])) if given.startswith("@") else given
    try:
        return dict(msgspec.convert(parse_object(text, option), shape))
    except msgspec.ValidationError:
        raise DaglingsError(f"{option} must hold a JSON object under each name. See --help.") from None


def mention_missing_protections(in_force: list[str] | None) -> None:
    risks = {"network": "use the network", "files": "change your files"}
    if in_force is not None and (missing := [text for name, text in risks.items() if name not in in_force]):
        warn(
            f"Note: this system cannot fully confine a DAG file. A program or a C library that its top-level "
            f"code starts can still {' and '.join(missing)}."
        )
