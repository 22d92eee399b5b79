"""A pytest fixture for a project's own DAGs. A project opts in with `pytest_plugins = ["daglings.testing"]`."""

import contextlib
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pytest
from msgspec.structs import replace

from daglings import engine, project
from daglings.display.rendered import rendered_text
from daglings.engine.rendering import render
from daglings.errors import DaglingsError
from daglings.inputs import check_request, parse_date, xcom_address
from daglings.record import Inputs, RenderedDag, Request, Run, RunType


@contextlib.contextmanager
def _without_traceback() -> Iterator[None]:
    """The message is enough, and a traceback would show the inputs with their secrets."""
    try:
        yield
    except DaglingsError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None


class DagTester:
    """Renders or runs a DAG file on the warm engine. A relative path starts at pytest's root folder."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def render(self, file: str | Path, *, confined: bool = True, **options: Any) -> RenderedDag:
        """The file's DAG with every task rendered. The test fails if the file or a template does."""
        with _without_traceback():
            result = render(replace(self._request(file, **options), confined=confined))
        if result.error or any(task.error for task in result.tasks):
            pytest.fail(rendered_text(result), pytrace=False)
        if result.dags[1:]:
            ids = ", ".join(dag.dag_id for dag in result.dags)
            pytest.fail(f"{file} defines several DAGs: {ids}. Choose with dag_id=.", pytrace=False)
        return result.dags[0]

    def run(self, file: str | Path, **options: Any) -> Run:
        """Execute the DAG's tasks, with your own rights, and return the record."""
        with _without_traceback():
            return engine.run(replace(self._request(file, **options), render_unreached=True))

    def _request(
        self,
        file: str | Path,
        *,
        date: str | datetime | None = None,
        run_type: RunType | None = None,
        dag_id: str | None = None,
        tasks: list[str] | None = None,
        xcoms: dict[str, Any] | None = None,
        dags_folder: str | Path | None = None,
        **inputs: Any,
    ) -> Request:
        by_task: dict[str, dict[str, Any]] = {}
        for address, value in (xcoms or {}).items():
            task_id, key = xcom_address(address)
            by_task.setdefault(task_id, {})[key] = value
        moment = parse_date(str(date)) if date else datetime.now(UTC).replace(microsecond=0)
        request = project.request_for(
            self._root / file,
            Inputs(date=moment, xcoms=by_task, **inputs),
            self._root / dags_folder if dags_folder else None,
        )
        return check_request(
            replace(request, dag_id=dag_id, tasks=tasks or [], run_type=run_type, by_schedule=date is None)
        )


@pytest.fixture(scope="session")
def dag_tester(pytestconfig: pytest.Config) -> DagTester:
    return DagTester(pytestconfig.rootpath)
