"""The page store: the system of record, from which the index can be rebuilt."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self

from indexer.page import Page
from indexer.store.crawls import CrawlRepository
from indexer.store.database import Database
from indexer.store.page_rows import PageRow
from indexer.store.records import RecordRepository
from indexer.store.site_pages import SitePageRepository
from indexer.store.sites import SiteRepository
from indexer.store.visits import VisitRepository

_SEARCHABLE = (
    "FROM pages INDEXED BY searchable WHERE duplicate_of IS NULL AND left_at IS NULL"
    " AND site NOT IN (SELECT url FROM sites WHERE left_at NOT NULL OR removal_requested)"
)


class PageStore:
    """Pages and records in SQLite. Readers in any process are not blocked by the writer."""

    def __init__(self, path: Path) -> None:
        self.path, self._database = path, Database(path)
        self.sites = SiteRepository(self._database)
        self.crawls = CrawlRepository(self._database)
        self.records = RecordRepository(self._database)
        self.open_transaction = self._database.open_transaction
        self.open_snapshot = self._database.open_snapshot
        self.compact_file = self._database.compact_file

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._database.close()

    def get_site_pages(self, site: str) -> SitePageRepository:
        return SitePageRepository(self._database, site)

    def get_visits(self, site: str) -> VisitRepository:
        return VisitRepository(self._database, site)

    def get_id(self) -> str:
        """Return the random id that was generated when this store was created."""
        return str(self._database.fetch_value("SELECT id FROM store"))

    def list_searchable_ids(self) -> list[str]:
        return [page_id for (page_id,) in self._database.iter_rows(f"SELECT id {_SEARCHABLE}")]

    def count_pages(self) -> int:
        """Return the number of searchable pages."""
        return int(self._database.fetch_value(f"SELECT count(DISTINCT id) {_SEARCHABLE}"))

    def list_fingerprints(self) -> list[int]:
        """Return the fingerprint of each searchable page, ordered by page id.

        A fingerprint is a hash that changes whenever the indexed form of the page does.
        """
        # SQLite takes the bare column from the row that holds the maximum.
        rows = self._database.iter_rows(f"SELECT fingerprint, max(rowid) {_SEARCHABLE} GROUP BY id")
        return [fingerprint for fingerprint, _ in rows]

    def iter_pages(self, fingerprints: Iterable[int]) -> Iterator[Page]:
        """Yield the pages with `fingerprints` in that order, skipping any that have changed."""
        query = "SELECT page, hidden, derived FROM pages WHERE fingerprint = ? LIMIT 1"
        for fingerprint in fingerprints:
            for row in self._database.iter_rows(query, int(fingerprint)):
                yield PageRow(*row).to_indexed_page()
