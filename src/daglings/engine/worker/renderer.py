"""Loads DAG files and renders their tasks, with no run in the database and no task executed."""

import contextlib
import os
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FrameType
from typing import Any, Literal
from unittest import mock

from airflow.sdk import DAG
from msgspec.structs import replace

from daglings.engine.airflow import project, runs
from daglings.engine.placeholders import blame, is_certain
from daglings.engine.worker import locations, messages
from daglings.engine.worker.file_job import FileJob, modules_since
from daglings.engine.worker.folder import RunFolder
from daglings.engine.worker.guard import Guard
from daglings.engine.worker.parser import (
    CannotRun,
    WrongUse,
    check_task_ids,
    choose_dag,
    refuse_import_errors,
)
from daglings.findings.loading import Attempt, attempt_finding
from daglings.record import Assumption, Finding, RenderedDag, RenderedFile, Request, Run


class BatchRenderer:
    """Takes the request's files in turn, so that a large library is imported once. Each result is an event."""

    def __init__(self, request: Request, folder: RunFolder, on_flood: Callable[[], None]) -> None:
        self._request = request
        self._folder = folder
        self._on_flood = on_flood
        self._guard = Guard(folder)
        self._current: FileRenderer | None = None

    def run(self) -> Run:
        self._folder.move_in()
        if self._request.action == "list":
            _announce_files(self._folder.dags)
            return Run(state="parsed")
        if self._request.confined:
            self._guard.install()
        with self._folder.services:
            for index, (name, source) in enumerate(self._request.files.items()):
                request = replace(self._request, dag_file=name, files={name: source})
                self._current = FileRenderer(request, self._folder, self._on_flood)
                try:
                    result = self._current.render(self._guard, is_first=index == 0)
                except CannotRun as problem:
                    return Run(state="broken", error=problem.error)
                except WrongUse:
                    raise
                # This worker may be in any state now, so the client gives the other files to a new one.
                except Exception as error:
                    return Run(state="failed", error=locations.describe(self._folder, error))
                messages.announce({"rendered": result})
                messages.report_progress()
        return Run(state="parsed")

    def interrupted(self, frame: FrameType | None, limit: Literal["output"] | None) -> Run:
        return self._current.interrupted(frame, limit) if self._current else Run(state="stopped")


def _announce_files(dag_folder: Path) -> None:
    try:
        messages.announce({"files": project.python_files(dag_folder)})
    except UnicodeDecodeError:
        raise WrongUse(
            f"A .airflowignore file in {dag_folder} is not in UTF-8, so Airflow cannot read it. "
            "Save it as UTF-8, with no byte order mark."
        ) from None
    except UnicodeEncodeError as error:
        raise WrongUse(f"The name of {error.object!a} is not in UTF-8. Rename it.") from None
    except (ValueError, re.error) as error:
        raise WrongUse(
            f"Airflow refuses a line of a .airflowignore file in {dag_folder}: {error}. Fix that line."
        ) from None
    except RuntimeError as error:
        raise WrongUse(f"Airflow cannot list the files in {dag_folder}. {error} Remove that link.") from None


class FileRenderer(FileJob):
    def render(self, guard: Guard, *, is_first: bool) -> RenderedFile:
        """Raises `CannotRun` only if the inputs are at fault, which is the same for every file."""
        self._attempts: list[Attempt] = []
        self._findings: dict[tuple[str, int | None, str], Finding] = {}
        self._faults: list[str] = []
        self._assumed: list[Assumption] = []
        dags, error = [], None
        with self._output.capturing(), self._project.in_use(), self._hooks.for_the_run():
            if is_first:
                self._store_inputs()
            with guard.watching(self._attempts), self._comms.in_use():
                if is_first:
                    self._project.load_plugins()
                with self._isolated():
                    try:
                        dags = [self._render_dag(dag) for dag in self._load()]
                    except CannotRun as problem:
                        self._recorder.broken(problem.error, problem.__cause__)
                    if not dags:
                        error = self._collect().error
        refused = [self._folder.disguise(attempt_finding(one)) for one in self._attempts]
        return RenderedFile(
            file=self._request.dag_file,
            dags=dags,
            error=error,
            findings=[*self._findings.values(), *refused],
            assumed=self._assumed,
            notes=self._project.notes,
            finding_faults=self._faults,
        )

    @contextlib.contextmanager
    def _isolated(self) -> Iterator[None]:
        """The next file gets the project's modules anew, and the same environment and import path."""
        self._last_module = next(reversed(sys.modules))
        with (
            mock.patch.dict(os.environ),
            mock.patch.object(sys, "path", list(sys.path)),
            contextlib.chdir(self._folder.work),
        ):
            yield
            for name in modules_since(self._last_module):
                found = getattr(sys.modules[name], "__dict__", {})
                paths = [found.get("__file__") or "", *(found.get("__path__") or [])]
                if name.startswith("unusual_prefix_") or any(map(self._folder.name_of, map(str, paths))):
                    del sys.modules[name]

    def _load(self) -> list[DAG]:
        request, folder = self._request, self._folder
        self._assumptions.as_words = True
        bag: Any = self._hooks.parse(
            folder.dags / request.dag_file, folder.dags, request.files[request.dag_file]
        )
        self._assumptions.as_words = False
        self._assumed = self._assumptions.keep()
        try:
            refuse_import_errors(bag, folder, self._recorder)
        except CannotRun as problem:
            cause = problem.__cause__ or ValueError(problem.error.message)
            # Neither of these is a fault in the file, so the rules get no failure to explain.
            if self._attempts and not is_certain(cause):
                message = f"The file failed after its network use or writing was blocked: {problem.error}"
                raise CannotRun(replace(problem.error, type="Confined", message=message)) from None
            if isinstance(cause, FileNotFoundError) and self._is_the_deployments(cause.filename):
                message = f"It reads {cause.filename}, which is outside the project and does not exist here."
                raise CannotRun(replace(problem.error, type="MissingValue", message=message)) from None
            if (reason := blame(cause, self._assumed)) is not cause:
                raise CannotRun(locations.describe(folder, reason, problem.error.place)) from None
            raise
        # A folder also holds modules that define no DAG.
        if request.dag_id or (not bag.dags and request.action == "render"):
            dags = [choose_dag(bag, request, folder, self._recorder)]
        else:
            dags = [bag.dags[dag_id] for dag_id in self._recorder.in_order(bag.dags)]
        check_task_ids(request, dags)
        return dags

    def _is_the_deployments(self, path: object) -> bool:
        places = (self._folder.dags.parent, self._folder.root)
        return (
            isinstance(path, str)
            and Path(path).is_absolute()
            and not any(map(Path(path).is_relative_to, places))
        )

    def _render_dag(self, dag: DAG) -> RenderedDag:
        request = self._request
        self._recorder.parsed(dag)
        try:
            plan = self._plan(runs.schedule_of(dag))
            renderer = self._renderer(dag, plan)
        except WrongUse:
            raise
        except Exception as error:
            raise CannotRun(locations.describe(self._folder, error, self._recorder.dag_place)) from error
        renderer.render(
            renderer.keys(one for one in dag.task_dict if one in (request.tasks or dag.task_dict))
        )
        record = self._collect()
        tasks = [task for task in record.tasks if task.task_id in (request.tasks or dag.task_dict)]
        position = {task_id: index for index, task_id in enumerate(dag.task_dict)}
        return RenderedDag(
            dag_id=dag.dag_id,
            place=self._recorder.dag_place,
            run_type=plan.run_type.value,
            date=plan.logical_date and runs.in_utc(plan.logical_date),
            data_interval=[runs.in_utc(date) for date in plan.data_interval or ()],
            tasks=sorted(
                (task for task in tasks if task.error or request.action == "render"),
                key=lambda task: position[task.task_id],
            ),
        )

    def _collect(self) -> Run:
        record = self._explained(self._folder.disguise(self._recorder.record({})), self._recorder)
        for finding in record.findings:
            self._findings.setdefault((finding.file, finding.line, finding.kind), finding)
        self._faults += record.finding_faults
        return record
