"""Daily query counts in SQLite. Neither the client nor the time of day is stored."""

import logging
import sqlite3
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import msgspec

from indexer.util.errors import FormicaryError

logger = logging.getLogger("formicary")

RETENTION_DAYS = 90
_MAX_QUERY_LENGTH = 200  # characters
_MAX_PENDING_ENTRIES, _MAX_DAILY_ENTRIES = 10_000, 50_000  # distinct queries
_FLUSH_INTERVAL_SECONDS = 0.3
_SCHEMA = """
    PRAGMA secure_delete = ON;
    CREATE TABLE IF NOT EXISTS queries (
        day TEXT, query TEXT, corrected TEXT, is_empty INTEGER, count INTEGER,
        PRIMARY KEY (day, query, corrected, is_empty)
    ) WITHOUT ROWID
"""
_UPSERT_COUNT = (
    "INSERT INTO queries VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET count = count + ?5"
)
_UPDATE_COUNT = """
    UPDATE queries SET count = count + ?5 WHERE (day, query, corrected, is_empty) = (?1, ?2, ?3, ?4)
"""


class QueryCount(msgspec.Struct, omit_defaults=True):
    query: str
    count: int
    corrected: str = ""


class DayCount(msgspec.Struct):
    day: str
    count: int
    no_results: int


class QueryReport(msgspec.Struct):
    """Query statistics. The query lists are by descending count, and `days` is chronological."""

    top: list[QueryCount]
    no_results: list[QueryCount]
    corrected: list[QueryCount]
    days: list[DayCount]


class _QueryKey(NamedTuple):
    """The primary key of the `queries` table. `is_empty` means that the query had no results."""

    day: str
    query: str
    corrected: str
    is_empty: bool


class QueryLog:
    """Counts queries. A background thread writes them, so that no search blocks or fails on it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._pending = Counter[_QueryKey]()
        self._lock = threading.Lock()
        self._is_flush_scheduled = self._has_failed = False

    def record_query(self, query: str, corrected_query: str | None, hit_count: int) -> None:
        """Count one occurrence of `query` in memory, and schedule a flush."""
        entry = _QueryKey(
            _get_utc_date().isoformat(),
            _normalize_query(query),
            _normalize_query(corrected_query or ""),
            not hit_count,
        )
        with self._lock:
            if entry in self._pending or len(self._pending) < _MAX_PENDING_ENTRIES:
                self._pending[entry] += 1
            if not self._is_flush_scheduled:
                threading.Thread(target=self._run_flush_loop, daemon=True).start()
                self._is_flush_scheduled = True

    def build_report(self, day_count: int, max_rows: int) -> QueryReport:
        """Report on the last `day_count` UTC days, today included, with `max_rows` per list."""
        days = [
            (_get_utc_date() - timedelta(age)).isoformat() for age in reversed(range(day_count))
        ]
        self.flush_counts()
        with self._open_database() as database:

            def select_top_queries(
                condition: str, correction_column: str = "''"
            ) -> list[QueryCount]:
                """Select the most frequent queries whose rows satisfy the SQL `condition`."""
                rows = database.execute(
                    f"SELECT query, sum(count), {correction_column} FROM queries"
                    f" WHERE day >= ? AND {condition} GROUP BY 1, 3 ORDER BY 2 DESC, 1 LIMIT ?",
                    (days[0], max_rows),
                )
                return [QueryCount(*row) for row in rows]

            daily_counts_sql = (
                "SELECT day, sum(count), sum(count * is_empty) FROM queries GROUP BY day"
            )
            counts = {row[0]: DayCount(*row) for row in database.execute(daily_counts_sql)}
            return QueryReport(
                select_top_queries("TRUE"),
                select_top_queries("is_empty"),
                select_top_queries("corrected != ''", "corrected"),
                [counts.get(day) or DayCount(day, 0, 0) for day in days],
            )

    def flush_counts(self) -> None:
        """Write the pending counts, and delete the rows that are older than RETENTION_DAYS."""
        with self._lock:
            entries, self._pending = self._pending, Counter()
        if not (entries or self._path.exists()):
            return
        with self._open_database() as database:
            cutoff_day = (_get_utc_date() - timedelta(RETENTION_DAYS - 1)).isoformat()
            database.execute("DELETE FROM queries WHERE day < ?", (cutoff_day,))
            count_sql = "SELECT count(*) FROM queries WHERE day = ?"
            is_below_limit = (
                database.execute(count_sql, (_get_utc_date().isoformat(),)).fetchone()[0]
                < _MAX_DAILY_ENTRIES
            )
            database.executemany(
                _UPSERT_COUNT if is_below_limit else _UPDATE_COUNT,
                ((*entry, count) for entry, count in entries.items()),
            )

    def _run_flush_loop(self) -> None:
        """Flush periodically until nothing is pending. Log only the first of repeated failures."""
        while True:
            time.sleep(_FLUSH_INTERVAL_SECONDS)
            try:
                self.flush_counts()
                self._has_failed = False
            except FormicaryError as error:
                if not self._has_failed:
                    logger.warning(str(error))
                self._has_failed = True
            with self._lock:
                if not self._pending:
                    self._is_flush_scheduled = False
                    return

    @contextmanager
    def _open_database(self) -> Iterator[sqlite3.Connection]:
        """Yield a connection in a transaction, creating the database if it does not exist."""
        try:
            self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
            if not self._path.exists():
                self._path.touch(0o600)
            with closing(sqlite3.connect(self._path)) as database, database:
                database.executescript(_SCHEMA)
                yield database
        except (sqlite3.Error, OSError) as error:
            raise FormicaryError(
                f"Cannot access the query log {self._path}: {error}. If it is damaged, delete it."
            ) from None


def _get_utc_date() -> date:
    return datetime.now(UTC).date()


def _normalize_query(query: str) -> str:
    """Lowercase `query` except for Boolean operators, collapse whitespace, and truncate it."""
    words = (word if word in ("AND", "OR", "NOT") else word.lower() for word in query.split())
    return " ".join(words)[:_MAX_QUERY_LENGTH]
