"""Airflow's in-process API, with the same routes and a shorter way to them."""

import asyncio
import contextlib
import contextvars
import functools
import os
from collections.abc import Callable
from inspect import signature
from types import SimpleNamespace
from typing import Any
from uuid import UUID

import httpx2
import psutil
import structlog
from airflow.api_fastapi.common.telemetry import NATIVE_TELEMETRY_DISABLED
from airflow.api_fastapi.execution_api import routes, versions
from airflow.configuration import conf
from airflow.sdk.api.client import Client, ServerResponseError
from airflow.sdk.api.datamodels._generated import API_VERSION
from airflow.sdk.execution_time import supervisor
from fastapi import FastAPI
from fastapi.routing import iter_route_contexts

from daglings.engine.airflow import caches, patches

# Only older versions have these.
_OLDER_ROUTES = {"get_previous_dagrun_compat"}
_for_the_api = contextvars.ContextVar("for_the_api", default=False)
# Airflow's function for it, and then its arguments, of which the first is the event loop.
_shutdown: list[Any] = []


@functools.cache
def build() -> None:
    """Serve the routes as they are written, which is the version that tasks ask for.

    Airflow's own app would take seconds to derive the older versions, and converts each request between versions.
    Its middlewares tag log lines that nobody sees here, and renew tokens that nobody checks.
    """
    caches.install_for_the_api()
    api = supervisor.in_process_api_server()
    versioned = api.app
    api.app = FastAPI(
        lifespan=versioned.router.lifespan_context,
        exception_handlers=versioned.exception_handlers,
        openapi_url=None,
        telemetry=NATIVE_TELEMETRY_DISABLED,
    )
    api.app.state = versioned.state
    api.app.dependency_overrides = versioned.dependency_overrides
    # In one list, since each level of nested routers would match a request's path again.
    add = api.app.router.add_api_route
    for route in iter_route_contexts(routes.execution_api_router.routes):
        if route.name not in _OLDER_ROUTES:
            options = {
                name: getattr(route, name) for name in signature(add).parameters if hasattr(route, name)
            }
            add(**options, route_class_override=type(route.original_route))
    patches.keep(patches.wrapped(api_thread_pool=_run_sync))


def start() -> None:
    """Does nothing if it is running."""
    if _shutdown:
        return
    build()
    api = supervisor.in_process_api_server()
    # Airflow leaves the shutdown to the garbage collector, and the last task still holds a reference.
    with patches.replaced(api_shutdown=SimpleNamespace(finalize=lambda _, *call: _shutdown.extend(call))):
        _ = api.transport
    api.transport = _Transport(api.atransport, loop=_shutdown[1])


def stop() -> None:
    """End the API's thread. Its routes are kept."""
    shut_down, *arguments = _shutdown
    shut_down(*arguments)
    _shutdown.clear()
    del supervisor.in_process_api_server().transport


def short_lived_threads() -> contextlib.AbstractContextManager[None]:
    """Within this, a task's supervisor thread ends with the task. Otherwise it polls for up to a second more."""
    return patches.wrapped(poll_task_socket=lambda poll, owner, max_wait_time: poll(owner, 0.01))


def client(task_instance_id: UUID | None) -> Client:
    # Given no DAG, it lets the API keep its DAGs. Otherwise the API would load the whole DAG again for each task.
    client: Client = supervisor.InProcessTestSupervisor._api_client(attempt_id=task_instance_id)
    return client


def supervising(task_instance_id: Any) -> Callable[[], contextlib.AbstractContextManager[Any]]:
    """Within the result, code that is not a task can ask for connections, variables and XComs."""
    return functools.partial(supervisor.set_supervisor_comms, comms(task_instance_id))


def comms(task_instance_id: Any) -> Any:
    """What a task sends its requests to."""
    kind: Any = supervisor.InProcessTestSupervisor
    log = structlog.get_logger(logger_name="task").bind()
    owner = kind(
        id=task_instance_id,
        pid=os.getpid(),
        process=psutil.Process(),
        process_log=log,
        client=client(task_instance_id),
    )
    owner.comms = supervisor.InProcessSupervisorComms(supervisor=owner)
    return owner.comms


def refusal(error: ServerResponseError) -> str:
    """The API's own words. The client keeps them out of the error's message."""
    detail: Any = getattr(error, "detail", None) or str(error)
    if isinstance(detail, list):
        detail = "; ".join(
            f"{'.'.join(map(str, one.loc))}: {one.msg}" if hasattr(one, "loc") else str(one) for one in detail
        )
    elif isinstance(detail, dict) and "message" in detail:
        is_too_long = detail.get("reason") == "unmappable_return_value_length"
        limit = f" (the limit, `max_map_length`, is {conf.getint('core', 'max_map_length')} items)"
        detail = f"{detail['message']}{limit if is_too_long else ''}"
    return f"Airflow's API refused the request: {detail}"


class _Transport(httpx2.BaseTransport):
    """Changes threads once for a request. By way of WSGI and the thread pool, it would be some twenty times."""

    def __init__(self, transport: httpx2.ASGITransport, loop: asyncio.AbstractEventLoop) -> None:
        self._transport = transport
        self._loop = loop
        # A route holds up the loop, so it must never have to wait for another's hold on the database.
        self._turn = asyncio.Lock()

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        request.read()
        return asyncio.run_coroutine_threadsafe(self._answer(request), self._loop).result()

    async def _answer(self, request: httpx2.Request) -> httpx2.Response:
        _for_the_api.set(True)
        versions.bundle.api_version_var.set(API_VERSION)
        async with self._turn:
            response = await self._transport.handle_async_request(request)
        body = b"".join([part async for part in response.aiter_raw()])
        return httpx2.Response(response.status_code, headers=response.headers, content=body)


async def _run_sync(
    in_a_thread: Callable[..., Any], function: Callable[..., Any], *args: Any, **options: Any
) -> Any:
    if not _for_the_api.get():
        return await in_a_thread(function, *args, **options)
    # As in a thread of the pool, there is no running loop: a secrets backend may start one of its own.
    loop = asyncio.get_running_loop()
    asyncio._set_running_loop(None)
    try:
        return contextvars.copy_context().run(function, *args)
    finally:
        asyncio._set_running_loop(loop)
