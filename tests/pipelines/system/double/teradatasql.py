"""A TEST DOUBLE of Teradata's driver. It notes each request, and knows only which tables exist.

It shows what SQL is sent and in what order. It cannot show that Teradata accepts any of it.
"""

import os
import re
from pathlib import Path

_rows_in: dict[str, int] = {}


class TeradataConnection:
    """Serves as its own cursor."""

    autocommit = False
    rowcount = -1
    description = None

    def cursor(self):
        return self

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    def close(self):
        pass

    def commit(self):
        pass

    def execute(self, sql, parameters=None):
        sql = " ".join(sql.split())
        self._result = None
        if sql.startswith("SET QUERY_BAND"):
            return
        with Path(os.environ["DOUBLE_LOG"]).open("a") as log:
            print(sql, file=log)
        if "DBC.TablesV" in sql:
            self._result = [[name] for name in _rows_in]
        elif found := re.match(r"DROP TABLE (\w+)$", sql):
            del _rows_in[found[1]]
        elif found := re.match(r"CREATE MULTISET TABLE (\w+)", sql):
            assert found[1] not in _rows_in, f"{found[1]} already exists"
            _rows_in[found[1]] = 3 if "/gauges/'" in sql else 0
        elif found := re.match(r"DELETE FROM (\w+); INSERT INTO \1 .* FROM (\w+);", sql):
            assert found[1] in _rows_in, f"{found[1]} does not exist"
            _rows_in[found[1]] = _rows_in[found[2]]
        else:
            self._result = [[_rows_in[sql.removeprefix("SELECT COUNT(*) FROM ")]]]
        self.description = None if self._result is None else [("value",)]

    def fetchall(self):
        return self._result

    def fetchone(self):
        return self._result[0]


def connect(**_):
    return TeradataConnection()
