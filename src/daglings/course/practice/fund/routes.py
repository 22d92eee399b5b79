"""What the site and the API answer when nothing is wrong with them."""

import contextlib
import zlib
from datetime import UTC, date, datetime
from typing import Any

from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.responses import HTMLResponse

from daglings.course.practice.fund import pages
from daglings.course.practice.fund.market import Figures, Market
from daglings.course.practice.fund.scenario import FundScenario


def _cursor(start: int) -> str:
    """Opaque, as a real API's is, so that a client has to follow it."""
    return f"{zlib.crc32(str(start).encode()):08x}"


def build_app(scenario: FundScenario, reports: dict[str, str]) -> FastAPI:
    """`reports` is kept up to date with the state of each report that is ordered."""
    app = FastAPI(openapi_url=None)
    market = Market(scenario.funds)

    def known(fund: str) -> str:
        if fund not in market.funds:
            raise HTTPException(404, f"There is no such fund. There are: {', '.join(market.funds)}.")
        return fund

    def figures(fund: str, day: str) -> Figures:
        with contextlib.suppress(ValueError):
            # fromisoformat also takes 20250314, which would hide a DAG's use of the wrong date variable.
            if (parsed := date.fromisoformat(day)).isoformat() == day:
                return market.figures(known(fund), parsed)
        raise HTTPException(404, "There is no such day. Write it as YYYY-MM-DD.")

    async def check_token(request: Request) -> None:
        if request.headers.get("Authorization") != f"Bearer {scenario.token}":
            message = "Send the header 'Authorization: Bearer TOKEN', with a valid token."
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})

    @app.get("/")
    async def index(request: Request) -> HTMLResponse:
        prefix = request.headers.get("x-forwarded-prefix", "") + request.scope["root_path"]
        return HTMLResponse(pages.index(market.funds, datetime.now(UTC).date(), prefix))

    @app.get("/funds/{fund}/{day}")
    async def fund_page(fund: str, day: str) -> HTMLResponse:
        found = figures(fund, day)
        return HTMLResponse(pages.fund_page(fund, date.fromisoformat(day), found, scenario.layout))

    @app.post("/reports", status_code=202)
    async def order_report(fund: str) -> dict[str, str]:
        report_id = f"{known(fund)}-{len(reports) + 1}"
        reports[report_id] = "running"
        return {"id": report_id, "state": "running"}

    @app.api_route("/reports/{report_id}", methods=["GET", "DELETE"])
    async def follow_report(report_id: str, request: Request) -> dict[str, str]:
        if report_id not in reports:
            raise HTTPException(404, "There is no such report.")
        if reports[report_id] == "running":
            if request.method == "DELETE":
                reports[report_id] = "cancelled"
            elif list(reports).index(report_id) >= scenario.stuck_reports:
                reports[report_id] = "done"
        return {"id": report_id, "state": reports[report_id]}

    @app.get("/api/funds/{fund}/price", dependencies=[Depends(check_token)])
    async def price(fund: str, day: str) -> dict[str, Any]:
        return {"fund": fund, "day": day, "price": figures(fund, day).price}

    @app.get("/api/funds/{fund}/trades", dependencies=[Depends(check_token)])
    async def trades(fund: str, day: str, cursor: str | None = None) -> dict[str, Any]:
        found, size = figures(fund, day).trades, scenario.page_size
        starts = {None: 0} | {_cursor(start): start for start in range(size, len(found), size)}
        if cursor not in starts:
            raise HTTPException(400, "There is no such cursor. Send the last page's `next`, or none.")
        end = starts[cursor] + size
        return {"trades": found[starts[cursor] : end], "next": _cursor(end) if end < len(found) else None}

    return app
