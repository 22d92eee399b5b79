"""Loads and renders many DAG files, and gathers their findings."""

import functools
import importlib.util
import os
import shlex
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from daglings.engine import RunJob, limits
from daglings.engine.rendering import render_each
from daglings.errors import DaglingsError, EngineError
from daglings.files import read_text
from daglings.lint.batches import batches
from daglings.lint.discovery import might_define_a_dag
from daglings.record import NOT_A_MISTAKE, Error, Finding, Place, RenderedFile, Request


class Unchecked(Struct, frozen=True):
    """A file, or a task in it, that needs something that it was not given. That is no mistake in the file."""

    file: str
    line: int
    reason: str


class LintReport(Struct, frozen=True):
    files: int
    findings: list[Finding]
    unchecked: list[Unchecked]
    notes: list[str]
    protections: list[str] | None


class Linter:
    def __init__(self, request_for: Callable[[Path, Path], Request], on_file: Callable[[], None]) -> None:
        """`request_for` is given a file and its DAG folder. `on_file` is called when a file is done."""
        self._request_for = request_for
        self._on_file = on_file
        self._findings: list[Finding] = []
        self._unchecked: list[Unchecked] = []
        self._notes: set[str] = set()
        self._dags: list[tuple[str, str, str, Place]] = []
        self._protections: list[str] | None = None
        self._jobs: list[RunJob] | None = []
        self._starting = threading.Lock()
        self.checked: set[Path] = set()
        """The files that were not passed over."""

    def lint(self, files: dict[Path, Path]) -> LintReport:
        with ThreadPoolExecutor(limits.CORES) as pool:
            try:
                list(pool.map(self._lint_batch, self._requests(files)))
            finally:
                self._cancel()
        found = {(one.file, one.line, one.kind): one for one in (*self._findings, *self._duplicate_ids())}
        return LintReport(
            len(self.checked),
            sorted(found.values(), key=lambda one: (one.severity != "error", one.file, one.line or 0)),
            sorted(set(self._unchecked), key=lambda one: (one.file, one.line or 0)),
            sorted(self._notes),
            self._protections,
        )

    def _requests(self, files: dict[Path, Path]) -> Iterator[Request]:
        for folder, group in groupby(sorted(files, key=files.__getitem__), key=files.__getitem__):
            dag_files, modules = self._read(list(group), folder)
            for names in batches(dag_files, modules):
                request = self._request_for(folder / names[0], folder)
                yield replace(request, action="lint", files={name: dag_files[name] for name in names})

    def _read(self, files: list[Path], folder: Path) -> tuple[dict[str, str], dict[str, str]]:
        """The sources of the DAG files, and those of the other modules."""
        dag_files, modules = {}, {}
        for file in files:
            name = str(file.relative_to(folder))
            try:
                source = read_text(file)
            except DaglingsError as error:
                self.checked.add(file)
                self._findings.append(_unreadable(file, str(error), ""))
            else:
                if might_define_a_dag(source):
                    self.checked.add(file)
                    self._findings += _encoding_findings(file)
                    dag_files[name] = source
                    continue
                modules[name] = source
            self._on_file()
        return dag_files, modules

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
        self._notes.update(result.notes)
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


def _unreadable(file: Path, message: str, fix: str) -> Finding:
    return _finding("unreadable-file", Place(os.path.relpath(file), 1), message, fix)


def _encoding_findings(file: Path) -> Iterator[Finding]:
    """We read more encodings than Python does, so the file can load here and fail in a deployment."""
    try:
        importlib.util.decode_source(file.read_bytes())
    except (SyntaxError, UnicodeDecodeError):
        yield _unreadable(
            file,
            "The file is not in UTF-8, and declares no other encoding that fits. Airflow cannot read it.",
            "Save it as UTF-8.",
        )


def _fix(error: Error, file: str) -> str:
    if not error.traceback:
        return "Move slow work into a task, or raise --timeout." if "Stopped after" in error.message else ""
    return f"See the whole error with `daglings render {shlex.quote(file)} --traceback`."
