"""`daglings run`."""

import contextlib
import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from typing import Any

from msgspec.structs import replace

from daglings import engine
from daglings.cli import run_options
from daglings.cli.run_options import json_object
from daglings.cli.terminal import mention_cold_start, say, say_json, warn
from daglings.inputs import add_scheduler_options, backfill_of, parse_runs
from daglings.record import Inputs, Run


def add_arguments(parser: ArgumentParser) -> None:
    run_options.add_arguments(parser, "run")
    parser.add_argument(
        "--answers", default="{}", metavar="JSON", help='what people answer: {"TASK": {"choose": "Approve"}}'
    )
    parser.add_argument(
        "--services",
        default="{}",
        metavar="JSON",
        help='how practice services behave: {"review": {"decision": "approve"}}',
    )
    parser.add_argument(
        "--live", action=BooleanOptionalAction, help="wait for you when a person is needed; on in a terminal"
    )
    parser.add_argument(
        "--configure",
        action="store_true",
        help="start once you have saved a configuration in the review service",
    )
    add_scheduler_options(parser)
    parser.add_argument(
        "--runs",
        type=parse_runs,
        default=[],
        metavar="JSON",
        help='more runs to create: [{"dag_id": "prices", "date": "2025-03-14", "after": 600}]',
    )
    parser.add_argument(
        "--pools", default="{}", metavar="JSON", help='pools and their slots: {"warehouse": 2}, or @FILE'
    )


def main(options: Namespace) -> int:
    request = replace(
        run_options.request(options, _inputs(options)),
        render_unreached=True,
        live=options.configure or (_is_at_a_terminal() if options.live is None else options.live),
    )
    mention_cold_start()
    job = engine.RunJob(request)
    # These take no time here, while the engine is at work.
    from daglings.cli.prompts import take_part
    from daglings.course.finding_lessons import with_lessons
    from daglings.display.text import run_text

    record = take_part(job) if request.live else job.result()
    if request.inputs.service_plugin:
        record = with_lessons(record)
    with contextlib.suppress(BrokenPipeError):
        if options.json:
            say_json(replace(record, sources={}))
        else:
            say(run_text(record, traceback=options.traceback))
    if not request.live:
        _mention_undecided_review(record, request.inputs)
    return 0 if all(run.state == "success" and not run.is_empty for run in record.all_runs) else 1


def _inputs(options: Namespace) -> Inputs:
    services = json_object(options.services, "--services", dict[str, dict[str, Any] | bool])
    if options.configure:
        review = services.get("review")
        services["review"] = (review if isinstance(review, dict) else {}) | {"configure_first": True}
    answers = json_object(options.answers, "--answers", dict[str, dict[str, Any]])
    return replace(
        run_options.inputs(options),
        services=services,
        answers=answers,
        other_dags=options.other_dags,
        runs=options.runs,
        backfill=backfill_of(options),
        pools=_slots(json_object(options.pools, "--pools", dict[str, Any])),
    )


def _slots(pools: dict[str, Any]) -> dict[str, Any]:
    """A file from `airflow pools export` has an object for each pool."""
    return {name: pool.get("slots") if isinstance(pool, dict) else pool for name, pool in pools.items()}


def _is_at_a_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


def _mention_undecided_review(record: Run, inputs: Inputs) -> None:
    reviews = record.services.get("review", {}).get("reviews", [])
    if "review" not in inputs.services and any(review["status"] == "pending" for review in reviews):
        warn(
            "Nobody was there to decide the review. Add --live to decide it in the service's page, "
            """or --services '{"review": {"decision": "approve"}}'."""
        )
