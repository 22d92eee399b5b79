"""Who may use a web service. Every user of the computer, and any open web page, can reach a loopback port.

No secret is kept in a cookie, so a browser never adds one to another site's request.
"""

import hmac
import os
import sys
from collections.abc import Iterator

import psutil
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import Scope

from daglings.course.practice import Endpoint
from daglings.engine import processes


def admitted(scope: Scope, endpoint: Endpoint, authorization: str | None = None) -> Scope | None:
    """The request's scope, if it has the page's key or this Authorization header, or comes from a task."""
    prefix = f"/{endpoint.page_key}/"
    if _is_same(scope["path"][: len(prefix)], prefix):
        return {**scope, "root_path": prefix.removesuffix("/")}
    if authorization and _is_same(Headers(scope=scope).get("authorization", ""), authorization):
        return scope
    # A right answer may use only the connection's host and port, and send no password.
    return scope if is_from_a_task(scope) else None


def refusal(conn_id: str) -> JSONResponse:
    message = (
        "This service needs its owner's secret. In a browser, follow the link in your run, or open the whole "
        f"address that `daglings` printed. In a DAG, use an HttpHook with the connection {conn_id}."
    )
    return JSONResponse({"error": message}, 403)


def is_from_a_task(scope: Scope) -> bool:
    """Tasks run in this process or below it."""
    ends, has_hidden_process = (scope["client"], scope["server"]), False
    for process in _own_processes():
        try:
            if any((one.laddr, one.raddr) == ends for one in process.net_connections("tcp4")):
                return True
        except psutil.Error as error:
            has_hidden_process |= isinstance(error, psutil.AccessDenied)
    return has_hidden_process and sys.platform == "linux" and _is_from_a_hidden_task(scope)


def _own_processes() -> Iterator[psutil.Process]:
    """This one comes first, since the search for the others reads every process."""
    yield (own := psutil.Process())
    yield from processes.family(own)[1:]


def _is_from_a_hidden_task(scope: Scope) -> bool:
    """Under a real scheduler, a task makes itself non-dumpable, and Linux then hides which sockets it has.

    So a socket counts if it is this user's, no process shows it, and the request is not a browser's.
    """
    ends = (scope["client"], scope["server"])
    is_shown = any(one.pid and (one.laddr, one.raddr) == ends for one in psutil.net_connections("tcp4"))
    if is_shown or "sec-fetch-mode" in Headers(scope=scope):
        return False
    return processes.socket_owners(scope["client"][1], peer_port=scope["server"][1]) == {os.geteuid()}


def _is_same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())
