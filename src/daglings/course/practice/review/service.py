"""The JSON API, and the scripted reviewer behind it."""

from pathlib import Path
from typing import Any

import msgspec
from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from daglings.course.practice import Endpoint, calls, service_page
from daglings.course.practice.review import CONFIGURATION_CALL
from daglings.course.practice.review.guard import guarded
from daglings.course.practice.review.jobs import run_job
from daglings.course.practice.review.messages import (
    Decision,
    JobRequest,
    JobSettings,
    Name,
    NewReview,
    ReviewScenario,
)
from daglings.course.practice.review.page import ReviewPage
from daglings.course.practice.review.store import JsonObject, Store

_MAX_ID = 2**63 - 1


class ReviewService:
    def __init__(self, endpoint: Endpoint, folder: Path, scenario: dict[str, Any]) -> None:
        self._endpoint = endpoint
        self._folder = folder
        self._scenario = msgspec.convert(scenario, ReviewScenario)
        self._lost_replies = self._scenario.lost_replies
        self._jobs: list[JsonObject] = []
        self._looks = 0
        # Beside the folder, so that it is not taken for one of the DAG's files.
        self._store = Store(folder.with_name(f"{folder.name}-review.sqlite"))
        self._seed()
        routes = [
            Route("/api/configurations/{name}", self._configuration, methods=["GET", "PUT"]),
            Route("/api/reviews", self._open_review, methods=["POST"]),
            Route("/api/reviews", self._list_reviews),
            Route("/api/reviews/{id:int}", self._get_review),
            Route("/api/reviews/{id:int}/decision", self._get_decision),
            Route("/api/reviews/{id:int}/decision", self._decide, methods=["POST"]),
            Route("/api/jobs", self._run_job, methods=["POST"]),
            Route("/api/page", self._page_address),
            *ReviewPage(self._store, self._jobs).routes,
        ]
        refusals = dict.fromkeys([HTTPException, msgspec.DecodeError, UnicodeDecodeError], _refuse)
        self.app = guarded(Starlette(routes=routes, exception_handlers=refusals), endpoint)

    def report(self) -> dict[str, Any]:
        return {
            "configurations": self._store.configurations(),
            "reviews": self._store.reviews(),
            "jobs": self._jobs,
            "looks": self._looks,
        }

    def _seed(self) -> None:
        saved = self._store.configurations()
        for name, settings in self._scenario.configurations.items():
            if name not in saved:
                self._store.save_configuration(name, settings)
        for earlier in self._scenario.earlier:
            review = self._store.open_review(NewReview(earlier.subject, key=earlier.key))
            self._store.decide(review["id"], Decision(earlier.status))

    def _let_the_reviewer_act(self) -> None:
        """A script needs no timer: what matters is that it has acted by the time that anyone looks."""
        scenario = self._scenario
        if scenario.decision in ("approve", "reject"):
            decision = Decision(
                "approved" if scenario.decision == "approve" else "rejected", scenario.comment
            )
            for number in self._store.pending_for(scenario.after):
                self._store.decide(number, decision)

    def _find(self, request: Request) -> JsonObject:
        self._let_the_reviewer_act()
        number = request.path_params["id"]
        if number > _MAX_ID or (review := self._store.review(number)) is None:
            raise HTTPException(404, f"There is no review {number}.")
        return review

    async def _configuration(self, request: Request) -> Response:
        name, afterwards = request.path_params["name"], None
        if request.method == "PUT":
            settings = msgspec.json.decode(await request.body(), type=JobSettings)
            self._store.save_configuration(msgspec.convert(name, Name), settings)
            afterwards = BackgroundTask(calls.close, CONFIGURATION_CALL)
        if (saved := self._store.configurations().get(name)) is None:
            raise HTTPException(404, f"Nobody has saved a configuration called {name}.")
        return JSONResponse(saved, background=afterwards)

    async def _open_review(self, request: Request) -> Response:
        review = self._store.open_review(msgspec.json.decode(await request.body(), type=NewReview))
        if review["status"] == "pending" and self._scenario.decision is None:
            calls.make(str(review["id"]), service_page(self._endpoint, f"Review: {review['subject']}"))
        if self._lost_replies:
            self._lost_replies -= 1
            raise HTTPException(502, "The reply was lost in the network.")
        return JSONResponse(review)

    async def _list_reviews(self, request: Request) -> Response:
        self._let_the_reviewer_act()
        return JSONResponse(self._store.reviews())

    async def _get_review(self, request: Request) -> Response:
        self._looks += 1
        return JSONResponse(self._find(request))

    async def _get_decision(self, request: Request) -> Response:
        self._looks += 1
        if (review := self._find(request))["status"] == "pending":
            raise HTTPException(404, "Nobody has decided yet.")
        return JSONResponse(review)

    async def _decide(self, request: Request) -> Response:
        number = self._find(request)["id"]
        if not self._store.decide(number, msgspec.json.decode(await request.body(), type=Decision)):
            raise HTTPException(409, "This review has already been decided.")
        return JSONResponse(self._find(request), background=BackgroundTask(calls.close, str(number)))

    async def _page_address(self, request: Request) -> Response:
        return JSONResponse({"url": service_page(self._endpoint).address})

    async def _run_job(self, request: Request) -> Response:
        job = msgspec.json.decode(await request.body(), type=JobRequest)
        outcome = await run_in_threadpool(run_job, job, self._folder)
        self._jobs.append(msgspec.to_builtins(job) | outcome)
        # A failed job is a 200 too, as in many real services: the request was understood.
        return JSONResponse(outcome)


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code)
    return JSONResponse({"error": str(error)}, 422)
