"""A stand-in for a fund manager's web site and API. Its funds and figures are invented."""

import json
from pathlib import Path
from typing import Any

from daglings.course.practice import Endpoint

DEFAULT_TOKEN = "practice-fund-token"


def environment(endpoint: Endpoint, folder: Path, scenario: dict[str, Any]) -> dict[str, str]:
    site = {"conn_type": "http", "schema": "http", "host": "127.0.0.1", "port": endpoint.port}
    api = site | {"password": scenario.get("token", DEFAULT_TOKEN)}
    return {
        f"AIRFLOW_CONN_{scenario.get('site_conn_id', 'fund_site')}".upper(): json.dumps(site),
        f"AIRFLOW_CONN_{scenario.get('api_conn_id', 'fund_api')}".upper(): json.dumps(api),
        # For the lessons that come before hooks.
        "AIRFLOW_VAR_FUND_URL": f"http://127.0.0.1:{endpoint.port}",
        "AIRFLOW_VAR_DATA_FOLDER": str(folder),
    }


class Service:
    def __init__(self, endpoint: Endpoint, folder: Path, scenario: dict[str, Any]) -> None:
        # Every run imports this module, and few of them visit the fund.
        from daglings.course.practice.fund.server import Server

        self.app = Server(endpoint, scenario)

    def report(self) -> dict[str, Any]:
        return self.app.report()
