"""Hooks for the fund's site and API. They handle the address, the token, pages and errors."""

import time
from collections.abc import Iterator
from functools import cached_property
from urllib.parse import quote

import requests
from airflow.sdk import BaseHook, Connection
from airflow.sdk.exceptions import AirflowFailException

from fund.figures import Trade

# A pause holds a worker. Longer or more frequent ones are left to the task's retry.
MOST_PAUSES = 3
LONGEST_PAUSE = 30


class FundHook(BaseHook):
    """Makes GET requests to the server that an HTTP connection describes.

    :param conn_id: the connection. Its password, if it has one, is sent as a bearer token.
    :param timeout: seconds to wait for the server to connect, and then to send data.
    """

    def __init__(self, conn_id: str, timeout: float = 30) -> None:
        super().__init__()
        self.conn_id = conn_id
        self.timeout = timeout

    @cached_property
    def connection(self) -> Connection:
        return self.get_connection(self.conn_id)

    @cached_property
    def base_url(self) -> str:
        conn = self.connection
        if not conn.host:
            raise AirflowFailException(f"The connection {self.conn_id} has no host.")
        address = conn.host if "://" in conn.host else f"{conn.schema or 'https'}://{conn.host}"
        return address.rstrip("/") + (f":{conn.port}" if conn.port else "")

    def get_conn(self) -> requests.Session:
        session = requests.Session()
        if token := self.connection.password:
            session.headers["Authorization"] = f"Bearer {token}"
        return session

    def get(self, endpoint: str, query: dict[str, str] | None = None) -> requests.Response:
        """A successful response. An error that a retry cannot fix fails the task with no retry."""
        url = f"{self.base_url}/{endpoint.lstrip('/')}"
        with self.get_conn() as session:
            response = session.get(url, params=query, timeout=self.timeout)
            for _ in range(MOST_PAUSES):
                if (pause := _pause_asked_for(response)) is None:
                    break
                self.log.info("The server is busy. Asking again in %s s", pause)
                time.sleep(pause)
                response = session.get(url, params=query, timeout=self.timeout)
        if 400 <= response.status_code < 500 and response.status_code not in (408, 429):
            raise AirflowFailException(
                f"{self.conn_id} answered {response.status_code} for {endpoint}: {response.text[:200]}"
            )
        response.raise_for_status()
        return response


class FundApiHook(FundHook):
    """The fund's JSON API."""

    def __init__(self, conn_id: str = "fund_api", timeout: float = 30) -> None:
        super().__init__(conn_id, timeout)

    def trades(self, fund: str, day: str) -> Iterator[Trade]:
        """Every trade of the day, fetched a page at a time."""
        query = {"day": day}
        while True:
            page = self.get(f"api/funds/{quote(fund, safe='')}/trades", query).json()
            yield from page["trades"]
            if page["next"] is None:
                return
            query["cursor"] = page["next"]


def _pause_asked_for(response: requests.Response) -> int | None:
    seconds = response.headers.get("Retry-After", "")
    if response.status_code == 429 and seconds.isdecimal() and int(seconds) <= LONGEST_PAUSE:
        return int(seconds)
    return None
