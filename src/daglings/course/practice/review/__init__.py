"""A stand-in for a review service: it keeps configurations, takes decisions from a person, and runs jobs."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from daglings.course.practice import Endpoint, calls, service_page

if TYPE_CHECKING:
    from daglings.course.practice.review.service import ReviewService

CONFIGURATION_CALL = "configuration"
LOGIN = "airflow"


def environment(endpoint: Endpoint, folder: Path, scenario: dict[str, Any]) -> dict[str, str]:
    if scenario.get("configure_first"):
        calls.make(CONFIGURATION_CALL, service_page(endpoint, "Save a configuration to start the run"))
    api = {"conn_type": "http", "host": "127.0.0.1", "port": endpoint.port}
    return {
        "AIRFLOW_CONN_REVIEW_SERVICE": json.dumps(api | {"login": LOGIN, "password": endpoint.password}),
        "AIRFLOW_CONN_REVIEW_STORAGE": json.dumps(
            {"conn_type": "fs", "extra": {"path": str(folder / "staging")}}
        ),
    }


def Service(endpoint: Endpoint, folder: Path, scenario: dict[str, Any]) -> "ReviewService":
    # Most runs never connect, and should not pay for the import.
    from daglings.course.practice.review.service import ReviewService

    return ReviewService(endpoint, folder, scenario)
