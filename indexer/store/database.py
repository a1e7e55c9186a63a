"""The SQLite connection and the schema migrations of the page store."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

from indexer.util.errors import FormicaryError

log = logging.getLogger("formicary")

SCHEMA_VERSION = 4
CHECKPOINT_TIMEOUT_SECONDS = 10
BUSY_TIMEOUT_SECONDS = 600  # importing a very large file can hold the write lock this long


def check_store_file(path: Path) -> None:
    """Raise FormicaryError if the store at `path` is missing or empty, but an index exists.

    SQLite would treat such a file as a new store, and the next update would empty the index.
    """
    with suppress(OSError):
        if path.stat().st_size:
            return
    index_directory = path.with_name("index")
    if any(index_directory.glob("manifest.json")) or any(index_directory.glob("opensearch-*")):
        raise FormicaryError(
            f"The page store {path} is {'empty' if path.exists() else 'missing'}, although its "
            f"pages were indexed. Restore it from a backup, or delete {index_directory} to start "
            "again with no pages."
        )


class Database:
    """A single-threaded SQLite connection that raises its errors as FormicaryError."""

    def __init__(self, path: Path) -> None:
        self._path = path
        check_store_file(path)
        with self._translate_errors():
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
            if not path.exists():
                path.touch(0o600)
            self._connection = sqlite3.connect(
                path, timeout=BUSY_TIMEOUT_SECONDS, isolation_level=None
            )
            try:
                self._initialize_connection()
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        self._connection.close()

    def iter_rows(self, query: str, *parameters: object) -> Iterator[Any]:
        """Execute `query` lazily, and yield its rows as tuples."""
        with self._translate_errors():
            # `yield from` would close an abandoned query's cursor, possibly after the connection.
            for row in self._connection.execute(query, parameters):  # noqa: UP028
                yield row

    def fetch_value(self, query: str, *parameters: object) -> Any:
        """Return the first column of the first row of `query`, or None if there are no rows."""
        return next((row[0] for row in self.iter_rows(query, *parameters)), None)

    def fetch_row_dict(self, query: str, *parameters: object) -> dict[str, Any]:
        """Return the first row of `query` as a dict keyed by column name."""
        with self._translate_errors():
            cursor = self._connection.execute(query, parameters)
            return dict(
                zip((name for name, *_ in cursor.description), cursor.fetchall()[0], strict=True)
            )

    def execute_statement(self, statement: str, *parameters: object) -> int:
        """Execute `statement`, and return the number of rows that it changed."""
        with self._translate_errors():
            return self._connection.execute(statement, parameters).rowcount

    @contextmanager
    def open_transaction(self) -> Iterator[None]:
        """Run the block in a write transaction, which is rolled back if the block raises."""
        self.execute_statement("BEGIN IMMEDIATE")
        try:
            yield
            self.execute_statement("COMMIT")
        finally:
            self._connection.rollback()

    @contextmanager
    def open_snapshot(self) -> Iterator[None]:
        """Run the block in a read transaction, which sees the store as of its first read."""
        self.execute_statement("BEGIN")
        try:
            yield
        finally:
            self._connection.rollback()

    def compact_file(self) -> None:
        """Rewrite the file and empty its write-ahead log, so that neither holds deleted data."""
        self.execute_statement("VACUUM")
        self.fetch_value(f"PRAGMA busy_timeout = {CHECKPOINT_TIMEOUT_SECONDS * 1000:.0f}")
        is_blocked = self.fetch_value("PRAGMA wal_checkpoint(TRUNCATE)")
        self.fetch_value(f"PRAGMA busy_timeout = {BUSY_TIMEOUT_SECONDS * 1000}")
        if is_blocked:
            log.warning(
                f"Another process is reading {self._path}, so deleted text stays in that file "
                "until the process has finished. Run `formicary reindex` afterwards."
            )

    def _initialize_connection(self) -> None:
        """Set the connection's pragmas, and create or migrate the schema if necessary."""
        version = self.fetch_value("PRAGMA user_version")
        if version > SCHEMA_VERSION:
            raise FormicaryError(
                f"The page store {self._path} was written by a newer Formicary "
                f"(schema {version}, not {SCHEMA_VERSION}); upgrade to use it."
            )
        self._connection.executescript("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON")
        self.fetch_value("PRAGMA journal_mode = WAL")  # A backup is written in the default mode.
        if version < SCHEMA_VERSION:
            self._migrate_schema()

    def _migrate_schema(self) -> None:
        """Create or migrate the schema in one transaction, so that it is all or nothing."""
        with self.open_transaction():
            version = self.fetch_value(
                "PRAGMA user_version"
            )  # another process may have migrated it
            script_names = [f"from_version_{old}.sql" for old in range(version, SCHEMA_VERSION)]
            for name in script_names if version else ["schema.sql"]:
                # `executescript` would commit first.
                for statement in files(__package__).joinpath(name).read_text("utf-8").split(";\n"):
                    self.execute_statement(statement)
            self.execute_statement(f"PRAGMA user_version = {SCHEMA_VERSION}")

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise FormicaryError(f"Cannot use the page store {self._path}: {error}.") from error
