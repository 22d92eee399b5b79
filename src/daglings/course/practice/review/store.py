"""The SQLite store of configurations and reviews."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from daglings.course.practice.review.messages import Decision, JobSettings, NewReview

JsonObject = dict[str, Any]

_TABLES = (
    """CREATE TABLE IF NOT EXISTS configurations (
        name TEXT PRIMARY KEY, "column" TEXT NOT NULL, minimum REAL NOT NULL, maximum REAL NOT NULL)""",
    """CREATE TABLE IF NOT EXISTS reviews (
        id INTEGER PRIMARY KEY, key TEXT UNIQUE, subject TEXT NOT NULL, body TEXT NOT NULL,
        status TEXT NOT NULL DEFAULT 'pending', comment TEXT NOT NULL DEFAULT '', opened REAL NOT NULL)""",
)
_REVIEW = "id, key, subject, body, status, comment"


class Store:
    def __init__(self, path: Path) -> None:
        self._path = path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        path.chmod(0o600)
        for table in _TABLES:
            self._query(table)
        # A stored table may lack this column.
        if not self._query("SELECT 1 FROM pragma_table_info('reviews') WHERE name = 'decided'"):
            self._query("ALTER TABLE reviews ADD COLUMN decided REAL")

    def configurations(self) -> dict[str, JsonObject]:
        return {row.pop("name"): row for row in self._query("SELECT * FROM configurations ORDER BY name")}

    def save_configuration(self, name: str, settings: JobSettings) -> None:
        values = (name, settings.column, settings.minimum, settings.maximum)
        self._query("INSERT OR REPLACE INTO configurations VALUES (?, ?, ?, ?)", *values)

    def reviews(self) -> list[JsonObject]:
        return self._query(f"SELECT {_REVIEW} FROM reviews ORDER BY id")

    def reviews_with_times(self) -> list[JsonObject]:
        times = "datetime(opened, 'unixepoch') AS opened, datetime(decided, 'unixepoch') AS decided"
        return self._query(f"SELECT {_REVIEW}, {times} FROM reviews ORDER BY id")

    def review(self, number: int) -> JsonObject | None:
        return next(iter(self._query(f"SELECT {_REVIEW} FROM reviews WHERE id = ?", number)), None)

    def open_review(self, new: NewReview) -> JsonObject:
        """A key that has been used before gives that review back, unchanged."""
        insert = f"""INSERT INTO reviews (key, subject, body, opened) VALUES (?, ?, ?, ?)
            ON CONFLICT (key) DO UPDATE SET key = key RETURNING {_REVIEW}"""
        return self._query(insert, new.key, new.subject, new.body, time.time())[0]

    def decide(self, number: int, decision: Decision) -> bool:
        """False unless the review was pending: a decision is final."""
        update = """UPDATE reviews SET status = ?, comment = ?, decided = ?
            WHERE id = ? AND status = 'pending' RETURNING id"""
        return bool(self._query(update, decision.status, decision.comment, time.time(), number))

    def pending_for(self, seconds: float) -> list[int]:
        select = "SELECT id FROM reviews WHERE status = 'pending' AND opened <= ?"
        return [row["id"] for row in self._query(select, time.time() - seconds)]

    def _query(self, sql: str, *values: Any) -> list[JsonObject]:
        # A connection for each query, since requests and reports come from different threads.
        with closing(sqlite3.connect(self._path)) as database, database:
            database.row_factory = sqlite3.Row
            return [dict(row) for row in database.execute(sql, values)]
