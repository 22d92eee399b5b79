from typing import Any

from airflow.providers.common.sql.operators.sql import BaseSQLOperator
from airflow.sdk import Context
from catalogs import load, open_catalog


class HoldingsToSqlOperator(BaseSQLOperator):
    """Replaces one fund's rows for one day with a dataset's, and returns their number.

    :param dataset: the name of an entry in the catalog `fund_catalog`
    :param table: a table with the columns fund, day, commodity and tonnes
    :param fund: the fund's name (templated)
    :param day: the day, as YYYY-MM-DD (templated)
    :param conn_id: the database's connection (templated)
    """

    def __init__(self, *, dataset: str, table: str, fund: str, day: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.dataset = dataset
        self.table = table
        self.fund = fund
        self.day = day

    def execute(self, context: Context) -> int:
        # TODO: stage 3.
        raise NotImplementedError
