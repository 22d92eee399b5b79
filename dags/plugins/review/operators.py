"""Asks the review service for a person's decision."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from airflow.sdk import BaseOperator, Context

from review.hooks import ReviewHook


class RequestReviewOperator(BaseOperator):
    """Opens one review for each run, however often it is tried, and returns the review's id.

    :param subject: The heading that the reviewer sees (templated).
    :param body: What they need in order to decide (templated).
    :param review_conn_id: The service's HTTP connection (templated).
    """

    template_fields: Sequence[str] = ("subject", "body", "review_conn_id")

    def __init__(
        self,
        *,
        subject: str,
        body: str = "",
        review_conn_id: str = ReviewHook.default_conn_name,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.subject = subject
        self.body = body
        self.review_conn_id = review_conn_id

    @cached_property
    def hook(self) -> ReviewHook:
        return ReviewHook(self.review_conn_id)

    def execute(self, context: Context) -> int:
        ti = context["ti"]
        # Not the date: a run may have none.
        key = f"{ti.dag_id}/{ti.run_id}/{ti.task_id}/{ti.map_index}"
        return self.hook.request_review(key=key, subject=self.subject, body=self.body)["id"]
