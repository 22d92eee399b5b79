"""Operators that each write one file, and return its path for the next task."""

import json
from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

from airflow.sdk import BaseOperator, Context

from fund.hooks import FundApiHook, FundHook
from fund.storage import replace_file


class FundPageOperator(BaseOperator):
    """Saves a page of the fund's web site, as it was served.

    :param endpoint: the page's URL after the host, such as ``funds/metals/2025-03-14`` (templated).
    :param path: the absolute path to save it at (templated).
    :param conn_id: the site's HTTP connection (templated).
    :param request_timeout: seconds to wait for a silent server.
    """

    template_fields: Sequence[str] = ("endpoint", "path", "conn_id")

    def __init__(
        self,
        *,
        endpoint: str,
        path: str,
        conn_id: str = "fund_site",
        request_timeout: float = 30,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.endpoint = endpoint
        self.path = path
        self.conn_id = conn_id
        self.request_timeout = request_timeout

    @cached_property
    def hook(self) -> FundHook:
        return FundHook(self.conn_id, self.request_timeout)

    def execute(self, context: Context) -> str:
        replace_file(self.path, self.hook.get(self.endpoint).text)
        self.log.info("Saved %s", self.endpoint)
        return self.path


class FundTradesOperator(BaseOperator):
    """Saves all of a day's trades from the fund's API, as a JSON list.

    :param fund: the fund's name (templated).
    :param day: the day, as YYYY-MM-DD (templated).
    :param path: the absolute path to save them at (templated).
    :param conn_id: the API's HTTP connection, with the token as its password (templated).
    :param request_timeout: seconds to wait for a silent server.
    """

    template_fields: Sequence[str] = ("fund", "day", "path", "conn_id")

    def __init__(
        self,
        *,
        fund: str,
        day: str,
        path: str,
        conn_id: str = "fund_api",
        request_timeout: float = 30,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.fund = fund
        self.day = day
        self.path = path
        self.conn_id = conn_id
        self.request_timeout = request_timeout

    @cached_property
    def hook(self) -> FundApiHook:
        return FundApiHook(self.conn_id, self.request_timeout)

    def execute(self, context: Context) -> str:
        trades = list(self.hook.trades(self.fund, self.day))
        replace_file(self.path, json.dumps(trades))
        self.log.info("Saved %s trades", len(trades))
        return self.path


class WriteJsonOperator(BaseOperator):
    """Writes a value as JSON, in place of any file that is there.

    :param data: the value, usually another task's output (templated).
    :param path: the absolute path to write it at (templated).
    """

    template_fields: Sequence[str] = ("data", "path")
    template_fields_renderers: ClassVar[dict[str, str]] = {"data": "json"}

    def __init__(self, *, data: Any, path: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.data = data
        self.path = path

    def execute(self, context: Context) -> str:
        replace_file(self.path, json.dumps(self.data, indent=2) + "\n")
        return self.path
