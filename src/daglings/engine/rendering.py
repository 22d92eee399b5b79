"""The caller's side of rendering: has files loaded and their tasks rendered, with none executed."""

from collections.abc import Callable
from typing import Any

import msgspec
from msgspec.structs import replace

from daglings.engine.client import RunJob
from daglings.errors import DaglingsError
from daglings.record import RenderedFile, Request


def render(request: Request) -> RenderedFile:
    results: list[RenderedFile] = []
    render_each(replace(request, action="render"), results.append)
    return results[0]


def render_each(
    request: Request, on_result: Callable[[RenderedFile], None], start: Callable[[Request], RunJob] = RunJob
) -> None:
    """Take each of the request's files as a DAG file. After one that hangs or crashes, a new worker does the rest."""
    waiting, protections = dict(request.files), None

    def follow(event: dict[str, Any]) -> None:
        nonlocal protections
        protections = event.get("protections", protections)
        if "rendered" in event:
            result = replace(msgspec.convert(event["rendered"], RenderedFile), protections=protections)
            # A job that is repeated reports its first files again.
            if waiting.pop(result.file, None) is not None:
                on_result(result)

    while waiting:
        first = next(iter(waiting))
        record = start(replace(request, dag_file=first, files=dict(waiting))).result(follow)
        if record.state == "broken":
            raise DaglingsError(str(record.error))
        # Earlier files may have used up the memory, so a file is blamed for that only in a worker of its own.
        if waiting and (first in waiting or record.limit != "memory"):
            del waiting[name := next(iter(waiting))]
            on_result(
                RenderedFile(file=name, error=record.error, findings=record.findings, protections=protections)
            )


def python_files(request: Request) -> list[str]:
    """The Python files in the request's DAG folder that no `.airflowignore` leaves out, by their full paths."""
    found: list[str] = []
    listing = replace(request, action="list")
    record = RunJob(listing).result(lambda event: found.extend(event.get("files", [])))
    if record.error:
        raise DaglingsError(f"Cannot list the files in {request.folder}. {record.error}")
    return found
