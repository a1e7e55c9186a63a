"""Storage of records: pages that were imported from a file or added through the API."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from indexer.page import Page
from indexer.store.blobs import pack_value, unpack_value
from indexer.store.database import Database
from indexer.store.page_rows import PageRow
from indexer.util.errors import FormicaryError

_INDEX_NAMES = {"source": "source", "record_key": "key", "title": "title"}


class Record(NamedTuple):
    """A stored record. `source` is the path of its file, and `key` its id or URL in that file.

    Either is empty if it is unknown. Records from before store version 4 have their id as `key`.
    """

    page: Page
    source: str
    key: str


class RecordRepository:
    """Reads and writes records. Writes are part of the caller's transaction."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def has_id(self, record_id: str) -> bool:
        query = "SELECT 1 FROM pages WHERE site = '' AND id = ?"
        return bool(self._database.fetch_value(query, record_id))

    def find_by_column(self, column: str, value: str) -> Iterator[Record]:
        """Yield the records whose `column` equals `value`, in the order in which they were added.

        `column` is "id", "source", "record_key" or "title".
        """
        # Without statistics, SQLite would prefer the index on `site` to the partial ones.
        hint = f"INDEXED BY records_by_{_INDEX_NAMES[column]}" if column in _INDEX_NAMES else ""
        rows = self._database.iter_rows(
            f"SELECT page, source, record_key FROM pages {hint} WHERE site = '' AND {column} = ?"
            " ORDER BY rowid",
            value,
        )
        return (Record(unpack_value(blob, Page), source, key) for blob, source, key in rows)

    def put_record(self, record: Record) -> None:
        """Store `record`, replacing any that has its page's id."""
        page, row = record.page, PageRow(pack_value(record.page))
        self._database.execute_statement(
            "REPLACE INTO pages (id, site, fingerprint, title, source, record_key, page, hidden,"
            " derived) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(
                page.id,
                page.site,
                row.compute_fingerprint(),
                page.title,
                record.source,
                record.key,
                *row,
            ),
        )

    def delete_records(self, record_ids: Iterable[str]) -> None:
        """Delete the records with `record_ids`. Raise FormicaryError for an unknown id."""
        for record_id in record_ids:
            if not self._database.execute_statement(
                "DELETE FROM pages WHERE site = '' AND id = ?", record_id
            ):
                raise FormicaryError(f"No added record has the id {record_id!r}.")

    def get_omitted_columns(self, source: str) -> list[str]:
        """Return the names of the columns that the user excluded from the file `source`."""
        query = "SELECT name FROM omitted_columns WHERE source = ?"
        return [name for (name,) in self._database.iter_rows(query, source)]

    def set_omitted_columns(self, source: str, names: Iterable[str]) -> None:
        self._database.execute_statement("DELETE FROM omitted_columns WHERE source = ?", source)
        for name in names:
            self._database.execute_statement(
                "INSERT INTO omitted_columns VALUES (?, ?)", source, name
            )

    def append_staged(self, page: Page) -> None:
        """Append `page` to a temporary table, which keeps a large file out of memory."""
        self._database.execute_statement("CREATE TEMP TABLE IF NOT EXISTS staged (page BLOB)")
        self._database.execute_statement("INSERT INTO staged VALUES (?)", pack_value(page))

    def drain_staged(self) -> Iterator[Page]:
        """Yield the staged pages in order, and then delete them."""
        for (blob,) in self._database.iter_rows("SELECT page FROM staged ORDER BY rowid"):
            yield unpack_value(blob, Page)
        self._database.execute_statement("DELETE FROM staged")
