from typing import Any

from airflow.providers.http.hooks.http import HttpHook
from airflow.sdk import BaseHook


class ReviewHook(BaseHook):
    def __init__(self, conn_id: str = "review_service") -> None:
        super().__init__()
        self.conn_id = conn_id

    def call(self, method: str, endpoint: str, body: Any = None) -> Any:
        """The reply's JSON. An HTTP error is raised."""
        http = HttpHook(method, http_conn_id=self.conn_id)
        return http.run(endpoint, json=body, extra_options={"timeout": 30}).json()
