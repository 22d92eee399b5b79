"""`daglings render`."""

import contextlib
import sys
from argparse import ArgumentParser, Namespace

from msgspec.structs import replace

from daglings.cli import run_options
from daglings.cli.terminal import mention_cold_start, say, say_json, uses_colour, warn
from daglings.display.rendered import rendered_text, value_at, value_text
from daglings.display.text import assumptions_text, printable
from daglings.engine.rendering import render
from daglings.errors import DaglingsError
from daglings.record import RenderedFile


def add_arguments(parser: ArgumentParser) -> None:
    run_options.add_arguments(parser, "render")
    run_options.add_unconfined_option(parser)
    parser.add_argument(
        "--field", metavar="NAME", help="print only this field's value; a.b is the key b in the field a"
    )


def main(options: Namespace) -> int:
    if options.field and options.json:
        raise DaglingsError("--field prints a bare value, and --json the whole result. Give one of them.")
    request = replace(
        run_options.request(options, run_options.inputs(options)), confined=not options.unconfined
    )
    mention_cold_start()
    result = render(request)
    if request.confined:
        run_options.mention_missing_protections(result.protections)
    if request.inputs.service_plugin and result.findings:
        # Slow to import, and only a file in a workspace has lessons.
        from daglings.course.finding_lessons import with_lesson

        result = replace(result, findings=[with_lesson(finding) for finding in result.findings])
    has_failed = bool(result.error or any(task.error for task in result.tasks))
    with contextlib.suppress(BrokenPipeError):
        if options.json:
            say_json(result)
        elif not options.field:
            say(rendered_text(result, colour=uses_colour(), traceback=options.traceback))
        elif has_failed:
            warn(rendered_text(result, traceback=options.traceback))
        else:
            _print_field(result, options.field)
    return int(has_failed)


def _print_field(result: RenderedFile, field: str) -> None:
    found = [
        (f"{dag.dag_id}.{task.task_id}", task, value)
        for dag in result.dags
        for task in dag.tasks
        if (value := task.rendered.get(field, value_at(task.rendered, field.split(".")))) is not None
    ]
    if not found:
        names = {
            name: None for task in result.tasks for name, one in task.rendered.items() if one is not None
        }
        raise DaglingsError(
            f"No task has a value in `{field}`. The fields are: {', '.join(names) or 'none'}."
        )
    if (owners := list(dict.fromkeys(owner for owner, _, _ in found)))[1:]:
        raise DaglingsError(
            f"Several tasks have `{field}`: {', '.join(owners)}. Choose with --task and --dag-id."
        )
    text = "\n".join(value_text(value).removesuffix("\n") for _, _, value in found)
    sys.stdout.buffer.write(f"{printable(text) if sys.stdout.isatty() else text}\n".encode())
    sys.stdout.flush()
    if assumed := list(dict.fromkeys(one for _, task, _ in found for one in task.assumed)):
        warn(printable(assumptions_text(assumed)))
