from collections.abc import Sequence
from contextlib import closing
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

    # Not the table: its name is pasted into SQL, so a run must not be able to choose it.
    template_fields: Sequence[str] = ("fund", "day", *BaseSQLOperator.template_fields)

    def __init__(self, *, dataset: str, table: str, fund: str, day: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.dataset = dataset
        self.table = table
        self.fund = fund
        self.day = day

    def execute(self, context: Context) -> int:
        columns = {"commodity": str, "tonnes": float}
        frame = load(open_catalog("fund_catalog"), self.dataset, columns)
        key = [self.fund, self.day]
        rows = [[*key, *holding] for holding in frame[list(columns)].to_numpy().tolist()]
        delete = f"DELETE FROM {self.table} WHERE fund = ? AND day = ?"
        insert = f"INSERT INTO {self.table} (fund, day, commodity, tonnes) VALUES (?, ?, ?, ?)"

        # Closing the connection before the commit undoes the delete.
        with closing(self.get_db_hook().get_conn()) as connection:
            connection.execute("BEGIN")
            connection.execute(delete, key)
            connection.executemany(insert, rows)
            connection.execute("COMMIT")
        return len(rows)
