"""`daglings lint`."""

import contextlib
import itertools
import os
import re
from argparse import ArgumentParser, Namespace
from fnmatch import fnmatch
from pathlib import Path

from msgspec.structs import replace

from daglings.cli import run_options
from daglings.cli.progress import progress_bar
from daglings.cli.terminal import mention_cold_start, say, say_json, warn
from daglings.course.dag_files import request_for
from daglings.display.labels import count
from daglings.display.text import printable
from daglings.errors import DaglingsError
from daglings.inputs import check_request
from daglings.lint import Linter, LintReport
from daglings.lint.discovery import find_files
from daglings.lint.ignoring import check_kinds, not_ignored
from daglings.lint.settings import LintSettings, find_settings
from daglings.project import absolute
from daglings.record import Finding, Request

_LEFT_OUT = (
    "A file is left out if `exclude` or a .airflowignore names it, or if it lacks the word `airflow`, "
    "or both `dag` and `asset`."
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", type=Path, metavar="PATH", help="DAG files or folders; by default, this project's"
    )
    parser.add_argument(
        "--ignore",
        action="append",
        default=[],
        metavar="KIND",
        help="leave out this kind of finding; repeatable",
    )
    run_options.add_project_options(parser)
    run_options.add_unconfined_option(parser)
    parser.add_argument(
        "--timeout", type=run_options.seconds, metavar="S", help="seconds for each file; by default, 30"
    )
    parser.add_argument(
        "--format",
        choices=("text", "github"),
        default="github" if os.environ.get("GITHUB_ACTIONS") == "true" else "text",
        help="github adds annotations, and is the default in GitHub Actions",
    )
    parser.add_argument("--json", action="store_true", help="print the findings as JSON")


def main(options: Namespace) -> int:
    root, settings = find_settings(absolute(options.paths[0] if options.paths else Path()))
    _fill_in(options, root, settings)
    ignored = {*settings.ignore, *options.ignore}
    check_kinds(ignored)
    inputs = run_options.project_inputs(options)

    def request(file: Path, dag_folder: Path) -> Request:
        wanted = replace(
            request_for(file, inputs, dag_folder),
            by_schedule=True,
            confined=not options.unconfined,
            timeout=options.timeout or settings.timeout,
        )
        return check_request(wanted)

    mention_cold_start()
    found = find_files(options.paths, options.dags_folder)
    files = {file: folder for file, folder in found.items() if not _is_excluded(file, root, settings.exclude)}
    with progress_bar("Linting") as on_progress:
        done = itertools.count(1)
        linter = Linter(request, lambda: on_progress(next(done), len(files)))
        report = linter.lint(files)
    # Otherwise a wrong path would pass in CI for ever.
    if not report.files and any(path.is_dir() for path in options.paths):
        places = ", ".join(map(str, options.paths))
        raise DaglingsError(f"There is no DAG file to check in {places}. Check the path. {_LEFT_OUT}")
    notes = report.notes
    if left_out := [
        str(one) for one in options.paths if one.is_file() and absolute(one) not in linter.checked
    ]:
        notes = [*notes, f"Not checked: {', '.join(left_out)}. {_LEFT_OUT}"]
    report = replace(report, findings=not_ignored(report.findings, ignored), notes=notes)
    if not options.unconfined:
        run_options.mention_missing_protections(report.protections)
    with contextlib.suppress(BrokenPipeError):
        if options.json:
            say_json(report)
        else:
            _print(report, with_annotations=options.format == "github")
    return int(any(finding.severity == "error" for finding in report.findings))


def _fill_in(options: Namespace, root: Path, settings: LintSettings) -> None:
    """Settings count where the command line says nothing."""
    options.paths = options.paths or [root / path for path in settings.paths] or [root]
    options.env = [*settings.env.items(), *options.env]
    for name in ("dags_folder", "variables", "connections"):
        if getattr(options, name) is None and (path := getattr(settings, name)):
            setattr(options, name, root / path)


def _is_excluded(file: Path, root: Path, patterns: list[str]) -> bool:
    name = os.path.relpath(file, root)
    return any(fnmatch(name, one) or fnmatch(name, f"{one}/*") for one in map(os.path.normpath, patterns))


def _print(report: LintReport, *, with_annotations: bool) -> None:
    for finding in report.findings:
        prefix = "Warning: " * (finding.severity == "warning")
        say(_one_line(f"{finding.file}:{finding.line}: {finding.kind} {prefix}{_whole_message(finding)}"))
        if with_annotations:
            say(_annotation(finding))
    for one in report.unchecked:
        warn(_one_line(f"Not fully checked: {one.file}:{one.line}. {one.reason}"))
    for note in report.notes:
        warn(_one_line(f"Note: {note}"))
    errors = sum(finding.severity == "error" for finding in report.findings)
    totals = f"{count(errors, 'error')} and {count(len(report.findings) - errors, 'warning')}"
    warn(f"{count(report.files, 'file')}: {totals if report.findings else 'no findings'}.")


def _whole_message(finding: Finding) -> str:
    return f"{finding.message.rstrip('.')}. Fix: {finding.fix}" if finding.fix else finding.message


def _one_line(text: str) -> str:
    # GitHub takes `::` at the start of a line, and `##[` anywhere, for a command.
    return re.sub(r"^\s*:(?=:)|##(?=\[)", r"\g<0> ", printable(text.replace("\n", " ")))


def _annotation(finding: Finding) -> str:
    def escaped(text: str, signs: str = "") -> str:
        return printable("".join(f"%{ord(one):02X}" if one in f"%\r\n{signs}" else one for one in text))

    where = f"file={escaped(finding.file, ':,')},line={finding.line},title={finding.kind}"
    return f"::{finding.severity} {where}::{escaped(_whole_message(finding))}"
