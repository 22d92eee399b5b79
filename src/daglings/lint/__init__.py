"""Loads and renders many DAG files, and gathers their findings."""

import functools
import importlib.util
import math
import os
import re
import shlex
import threading
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from daglings.engine import RunJob, limits
from daglings.engine.rendering import render_each
from daglings.errors import DaglingsError, EngineError, did_you_mean
from daglings.files import read_text
from daglings.lint.discovery import might_define_a_dag
from daglings.record import NOT_A_MISTAKE, Error, Finding, Place, RenderedFile, Request

# More files to a worker save little more time, and each one's DAGs stay in its memory.
_FILES_PER_WORKER = 100
_SILENCER = re.compile(r"daglings:\s*ignore\[([^\]]*)\]")
_ONLY_A_COMMENT = ("#", "--", "{#")
# The kinds that come from loading files, and not from a rule.
OWN_KINDS = (
    *("duplicate-dag-id", "load-error", "render-error", "unreadable-file"),
    *(
        "missing-provider",
        "missing-module",
        "newer-python-syntax",
        "network-at-parse-time",
        "write-at-parse-time",
    ),
)


def check_kinds(kinds: Collection[str]) -> None:
    """A misspelt kind would otherwise ignore nothing, and say nothing."""
    if others := set(kinds).difference(OWN_KINDS):
        # Slow to import, and most commands ignore no kind.
        from daglings.findings.rules import RULES

        known = [*OWN_KINDS, *(rule.name for rule in RULES)]
        if unknown := min(others.difference(known), default=None):
            raise DaglingsError(
                f"Cannot ignore {unknown}: no finding has that kind.{did_you_mean(unknown, known)} "
                "A finding's kind is the word after its line number."
            )


class Unchecked(Struct, frozen=True):
    """A file, or a task in it, that needs something that it was not given. That is no mistake in the file."""

    file: str
    line: int
    reason: str


class LintReport(Struct, frozen=True):
    files: int
    findings: list[Finding]
    unchecked: list[Unchecked]
    protections: list[str] | None


class Linter:
    def __init__(self, request_for: Callable[[Path, Path], Request], on_file: Callable[[], None]) -> None:
        """`request_for` is given a file and its DAG folder. `on_file` is called when a file is done."""
        self._request_for = request_for
        self._on_file = on_file
        self._findings: list[Finding] = []
        self._unchecked: list[Unchecked] = []
        self._dags: list[tuple[str, str, str, Place]] = []
        self._protections: list[str] | None = None
        self._jobs: list[RunJob] | None = []
        self._starting = threading.Lock()
        self._read = 0

    def lint(self, files: dict[Path, Path]) -> LintReport:
        with ThreadPoolExecutor(limits.CORES) as pool:
            try:
                list(pool.map(self._lint_batch, self._batches(files)))
            finally:
                self._cancel()
        lines = functools.cache(_lines)
        found = {(one.file, one.line, one.kind): one for one in (*self._findings, *self._duplicate_ids())}
        findings = [one for one in found.values() if not _is_silenced(one, lines(one.file))]
        return LintReport(
            self._read,
            sorted(findings, key=lambda one: (one.severity != "error", one.file, one.line or 0)),
            sorted(set(self._unchecked), key=lambda one: (one.file, one.line or 0)),
            self._protections,
        )

    def _batches(self, files: dict[Path, Path]) -> Iterator[Request]:
        for folder, group in groupby(sorted(files, key=files.__getitem__), key=files.__getitem__):
            sources = dict(self._sources(list(group), folder))
            names = list(sources)
            # As many workers as cores, unless starting one more would take longer than its files.
            workers = max(
                math.ceil(len(names) / _FILES_PER_WORKER), min(limits.CORES, math.ceil(len(names) / 8))
            )
            for index in range(workers):
                request = self._request_for(folder / names[index], folder)
                yield replace(
                    request, action="lint", files={name: sources[name] for name in names[index::workers]}
                )

    def _sources(self, files: list[Path], folder: Path) -> Iterator[tuple[str, str]]:
        for file in files:
            try:
                source = read_text(file)
            except DaglingsError as error:
                self._read += 1
                self._findings.append(
                    _finding("unreadable-file", Place(os.path.relpath(file), 1), str(error), "")
                )
            else:
                if might_define_a_dag(source):
                    self._read += 1
                    self._findings += _encoding_findings(file)
                    yield str(file.relative_to(folder)), source
                    continue
            self._on_file()

    def _lint_batch(self, request: Request) -> None:
        render_each(request, functools.partial(self._add, str(request.folder)), self._start)

    def _start(self, request: Request) -> RunJob:
        with self._starting:
            if self._jobs is None:
                raise EngineError("The run was cancelled.")
            self._jobs.append(job := RunJob(request))
        return job

    def _cancel(self) -> None:
        """After Ctrl-C or an error, the threads would otherwise go on to the last file."""
        with self._starting:
            jobs, self._jobs = self._jobs or [], None
        for job in jobs:
            job.cancel()

    def _add(self, folder: str, result: RenderedFile) -> None:
        def shown(place: Place | None) -> Place:
            place = place or Place(result.file, 1)
            return Place(os.path.relpath(Path(folder, place.file)), place.line)

        errors = [(None, result.error), *((task, task.error) for task in result.tasks)]
        explained = {Place(one.file, one.line or 1) for one in result.findings if one.severity == "error"}
        # A rule may put the cause on another line than the error's.
        elsewhere = explained - {error.place for _, error in errors if error}
        for task, error in errors:
            if error is None:
                continue
            place = shown(error.place or (task.place if task else None))
            if error.type in NOT_A_MISTAKE:
                self._unchecked.append(Unchecked(place.file, place.line, error.message))
            elif error.place not in explained and not (elsewhere and error.type):
                kind = "render-error" if task else "load-error"
                self._findings.append(_finding(kind, place, str(error), _fix(error, shown(None).file)))
        self._findings += [replace(one, file=shown(Place(one.file, 1)).file) for one in result.findings]
        self._dags += [(folder, dag.dag_id, shown(None).file, shown(dag.place)) for dag in result.dags]
        if result.protections is not None:
            self._protections = result.protections
        self._on_file()

    def _duplicate_ids(self) -> Iterator[Finding]:
        for (_, dag_id), group in groupby(
            sorted(self._dags, key=lambda one: one[:3]), key=lambda one: one[:2]
        ):
            (*_, first, _), *others = group
            for *_, file, place in others:
                yield _finding(
                    "duplicate-dag-id",
                    place if place.file == file else Place(file, 1),
                    f"{first} also defines a DAG with the id `{dag_id}`. Airflow keeps whichever it parsed last.",
                    "Give each DAG an id of its own.",
                )


def _finding(kind: str, place: Place, message: str, fix: str) -> Finding:
    return Finding(kind=kind, file=place.file, line=place.line, message=message, fix=fix)


def _encoding_findings(file: Path) -> Iterator[Finding]:
    """We read more encodings than Python does, so the file can load here and fail in a deployment."""
    try:
        importlib.util.decode_source(file.read_bytes())
    except (SyntaxError, UnicodeDecodeError):
        yield _finding(
            "unreadable-file",
            Place(os.path.relpath(file), 1),
            "The file is not in UTF-8, and declares no other encoding that fits. Airflow cannot read it.",
            "Save it as UTF-8.",
        )


def _fix(error: Error, file: str) -> str:
    if not error.traceback:
        return "Move slow work into a task, or raise --timeout." if "Stopped after" in error.message else ""
    return f"See the whole error with `daglings render {shlex.quote(file)} --traceback`."


def _lines(file: str) -> list[str]:
    try:
        return read_text(Path(file)).split("\n")
    except DaglingsError:
        return []


def _is_silenced(finding: Finding, lines: list[str]) -> bool:
    """By a comment on its line, or by one that stands alone on the line before."""
    index = (finding.line or 1) - 1
    own, before = lines[index : index + 1], lines[max(index - 1, 0) : index]
    text = " ".join([*own, *(line for line in before if line.lstrip().startswith(_ONLY_A_COMMENT))])
    return any(finding.kind in re.split(r"[\s,]+", kinds) for kinds in _SILENCER.findall(text))
