from functools import cached_property

import requests
from airflow.sdk import BaseHook, Connection


class JsonApiHook(BaseHook):
    """Makes GET requests to an API that takes a bearer token and answers in JSON."""

    def __init__(self, conn_id: str) -> None:
        super().__init__()
        self.conn_id = conn_id

    @cached_property
    def connection(self) -> Connection:
        return self.get_connection(self.conn_id)

    def get(self, endpoint: str, query: dict) -> dict:
        conn = self.connection
        response = requests.get(
            f"{conn.schema}://{conn.host}:{conn.port}/{endpoint}",
            params=query,
            headers={"Authorization": f"Bearer {conn.password}"},
            timeout=30,
        )
        response.raise_for_status()
        return response.json()
