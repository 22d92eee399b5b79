"""Runs a DAG file of the workspace from a notebook."""

from typing import Any

from daglings.files import read_text
from daglings.notebook.cells import run_and_show
from daglings.notebook.options import to_inputs
from daglings.notebook.showing import plain_errors
from daglings.record import Request
from daglings.workspace import Workspace


@plain_errors()
def run_file(name: str, **inputs: Any) -> None:
    """Run a file, named from the top of the workspace, with inputs such as `conf={...}`."""
    path = Workspace.find().root / name
    files = {path.name: read_text(path)}
    request = Request(
        dag_file=path.name, files=files, folder=str(path.parent), inputs=to_inputs(inputs, {}), timeout=60
    )
    run_and_show(request)
