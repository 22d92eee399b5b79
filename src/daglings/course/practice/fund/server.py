"""Records each of the owner's requests, and fails those that the scenario says to."""

from collections import deque
from typing import Any

import msgspec
from fastapi import Request
from fastapi.responses import JSONResponse
from starlette.types import Message, Receive, Scope, Send

from daglings.course.practice import Endpoint, access
from daglings.course.practice.fund.routes import build_app
from daglings.course.practice.fund.scenario import FundScenario

_KEPT_REQUESTS = 1000


class Server:
    def __init__(self, endpoint: Endpoint, scenario: dict[str, Any]) -> None:
        self._endpoint = endpoint
        self._problem: str | None = None
        try:
            self._scenario = msgspec.convert(scenario, FundScenario)
        except msgspec.ValidationError as error:
            # Raised from the server's thread, this would reach its author only as a dropped connection.
            self._problem = f"The fund's scenario is wrong: {error}"
            self._scenario = FundScenario(always=400)
        self._faults = deque(self._scenario.faults)
        self._requests: deque[dict[str, Any]] = deque(maxlen=_KEPT_REQUESTS)
        self._reports: dict[str, str] = {}
        self._routes = build_app(self._scenario, self._reports)

    def report(self) -> dict[str, Any]:
        return {"requests": list(self._requests), "reports": dict(self._reports), "problem": self._problem}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        fault = self._faults[0] if self._faults else self._scenario.always
        # A request that hangs gets no answer. Its task may have hung up already, and cannot be recognised then.
        if not (admitted := scope if fault == "hang" else access.admitted(scope, self._endpoint)):
            return await access.refusal(self._scenario.site_conn_id)(scope, receive, send)
        if self._faults:
            self._faults.popleft()
        request = Request(scope)
        query = dict(request.query_params)
        seen = {"method": scope["method"], "path": scope["path"], "query": query, "status": None}
        seen["authorization"] = request.headers.get("authorization")
        self._requests.append(seen)

        async def noting(message: Message) -> None:
            if message["type"] == "http.response.start":
                seen["status"] = message["status"]
            await send(message)

        if fault is None:
            await self._routes(admitted, receive, noting)
        elif fault == "hang":
            while (await receive())["type"] != "http.disconnect":
                pass
        else:
            headers = {"Retry-After": str(self._scenario.retry_after)} if fault == 429 else None
            body = {"detail": self._problem or "The practice service was told to fail this request."}
            await JSONResponse(body, fault, headers)(scope, receive, noting)
