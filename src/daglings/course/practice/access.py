"""Who may use a web service. Every user of the computer, and any open web page, can reach a loopback port.

No secret is kept in a cookie, so a browser never adds one to another site's request.
"""

import contextlib
import hmac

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
    """Tasks run in this process or below it. To find those below takes a look at every process, so it is last."""
    own = psutil.Process()
    return _is_client(own, scope) or any(_is_client(one, scope) for one in processes.family(own)[1:])


def _is_client(process: psutil.Process, scope: Scope) -> bool:
    with contextlib.suppress(psutil.Error):
        ends = (scope["client"], scope["server"])
        return any((one.laddr, one.raddr) == ends for one in process.net_connections("tcp4"))
    return False


def _is_same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())
