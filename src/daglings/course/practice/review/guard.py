"""Refuses a request that is not the owner's, or is too large."""

import base64

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from daglings.course.practice import Endpoint, access
from daglings.course.practice.review import LOGIN

MAX_BODY_BYTES = 100_000


def guarded(app: ASGIApp, endpoint: Endpoint) -> ASGIApp:
    login = "Basic " + base64.b64encode(f"{LOGIN}:{endpoint.password}".encode()).decode()

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        headers, answer = Headers(scope=scope), app
        if not (admitted := access.admitted(scope, endpoint, login)):
            answer = access.refusal("review_service")
        elif "transfer-encoding" in headers:
            answer = JSONResponse({"error": "Send a Content-Length."}, 411)
        elif int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            answer = JSONResponse({"error": f"A request may be at most {MAX_BODY_BYTES:,} bytes."}, 413)
        await answer(admitted or scope, receive, send)

    return guard
