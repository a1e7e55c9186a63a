"""The status of each site's latest crawl, and the flags with which other processes control it."""

import time
from collections.abc import Sequence
from typing import Any

from indexer.store.database import Database
from indexer.store.outcome import Outcome
from indexer.store.site_state import (
    RETENTION_SECONDS,
    CrawlProgress,
    CrawlReport,
    LogEntry,
    SiteState,
)
from indexer.store.sites import IS_PRIVATE
from indexer.util.errors import FormicaryError

# A crawl without a heartbeat for this long is assumed to have been killed.
HEARTBEAT_TIMEOUT_SECONDS = 30


class CrawlRepository:
    """Reads and writes the crawl columns of the `sites` table. `url` is a site's seed URL."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def list_site_states(self) -> list[SiteState]:
        """Return the state of every site that has not been cleared for deletion, ordered by URL."""
        with self._database.open_snapshot():
            rows = self._database.iter_rows(
                "SELECT url FROM sites WHERE left_at IS NOT 0 ORDER BY url"
            )
            running_sites = self.list_running_sites()
            return [self._get_site_state(url, url in running_sites) for (url,) in list(rows)]

    def list_running_sites(self) -> list[str]:
        """Return the URLs of the sites whose crawl has a recent heartbeat."""
        query = "SELECT url FROM sites WHERE heartbeat > ?"
        rows = self._database.iter_rows(query, time.time() - HEARTBEAT_TIMEOUT_SECONDS)
        return [url for (url,) in rows]

    def list_unfinished_sites(self) -> list[str]:
        """Return the URLs of the sites whose crawl is running or was killed."""
        rows = self._database.iter_rows("SELECT url FROM sites WHERE started AND finished IS NULL")
        return [url for (url,) in rows]

    def count_pages(self, url: str) -> int:
        """Return the number of the site's pages, excluding duplicates and removed pages."""
        query = (
            "SELECT count(*) FROM pages WHERE site = ? AND duplicate_of IS NULL AND left_at IS NULL"
        )
        return int(self._database.fetch_value(query, url))

    def get_report(self, url: str) -> CrawlReport:
        """Return the outcome counts of the site's latest crawl, which may still be running."""
        counts = self._database.iter_rows(
            "SELECT outcome, count(*) FROM visits WHERE site = ? AND pending = ? GROUP BY outcome",
            *(url, self._is_pending(url)),
        )
        notes = tuple((self._get_column("notes", url) or "").splitlines())
        return CrawlReport(url, **dict(counts), error=self._get_column("error", url), notes=notes)

    def list_log_entries(
        self, url: str, outcome: Outcome, limit: int = 100, offset: int = 0
    ) -> list[LogEntry]:
        """Return the URLs that had `outcome` in the site's latest crawl, with their reasons."""
        rows = self._database.iter_rows(
            "SELECT url, reason FROM visits WHERE site = ? AND pending = ? AND outcome = ?"
            " ORDER BY url LIMIT ? OFFSET ?",
            *(url, self._is_pending(url), outcome, limit, offset),
        )
        return [LogEntry(*row) for row in rows]

    def request_recrawl(self, url: str, accept_removals: bool = False) -> None:
        """Flag the site for the crawl scheduler. The next crawl clears the flag when it starts."""
        self._update_columns(url, recrawl_requested=True, removals_accepted=accept_removals)

    def request_stop(self, url: str) -> None:
        """Flag the site's running or starting crawl to stop, and cancel any recrawl request."""
        self._update_columns(
            url, stop_requested=time.time(), recrawl_requested=False, removals_accepted=False
        )

    def request_removal(self, url: str) -> None:
        """Stop the site's crawl and flag the site for removal, which makes it unsearchable."""
        self.request_stop(url)
        self._update_columns(url, removal_requested=True)

    def has_accepted_removals(self, url: str) -> bool:
        """Return whether the requested recrawl may apply a mass removal."""
        return bool(self._get_column("removals_accepted", url))

    def is_stopped_since(self, url: str, timestamp: float) -> bool:
        """Return whether a stop was requested at or after `timestamp`, and no recrawl since."""
        query = "SELECT stop_requested >= ? AND NOT recrawl_requested FROM sites WHERE url = ?"
        return bool(self._database.fetch_value(query, timestamp, url))

    def is_recrawl_requested(self, url: str) -> bool:
        return bool(self._get_column("recrawl_requested", url))

    def is_stop_requested(self, url: str) -> bool:
        """Return whether a stop was requested, or the site was removed from the configuration."""
        return bool(self._get_column("stop_requested OR left_at NOT NULL", url))

    def get_failure_count(self, url: str) -> int:
        """Return the number of consecutive crawls of the site that needed a retry."""
        return int(self._get_column("failures", url))

    def record_start(self, url: str) -> None:
        """Record that a crawl has started, and reset the previous crawl's status and flags."""
        now = time.time()
        self._update_columns(
            url,
            **dict.fromkeys(["finished", "error", "notes", "retry_at"]),
            **dict.fromkeys(["recrawl_requested", "removals_accepted", "stop_requested"], 0),
            **dict.fromkeys(["visited", "queued", "completed"], 0),
            started=now,
            heartbeat=now,
        )

    def record_progress(self, progress: CrawlProgress) -> None:
        """Store the counts in `progress`, and update the site's heartbeat."""
        self._update_columns(
            progress.site, heartbeat=time.time(), visited=progress.visited, queued=progress.queued
        )

    def mark_completed(self, url: str) -> None:
        """Mark the crawl as complete. Call this in the transaction that commits its visits."""
        self._update_columns(url, completed=True)

    def record_finish(
        self,
        url: str,
        error: str | None,
        notes: Sequence[str] = (),
        retry_at: float | None = None,
        failures: int = 0,
        rejected_checksum: str | None = None,
    ) -> None:
        """Record that the site's crawl has ended.

        `failures` counts consecutive failed crawls, and `retry_at` is when to retry.
        `rejected_checksum` identifies the credentials that the site rejected, if any.
        """
        self._update_columns(
            url,
            finished=time.time(),
            heartbeat=None,
            error=error,
            notes="\n".join(notes),
            retry_at=retry_at,
            failures=failures,
            rejected_credentials=rejected_checksum,
        )

    def _get_site_state(self, url: str, is_running: bool) -> SiteState:
        row = self._database.fetch_row_dict(
            f"SELECT *, {IS_PRIVATE} AS private FROM sites WHERE url = ?", url
        )
        return SiteState(
            url=url,
            configured=bool(row["configured"]),
            pages=self.count_pages(url),
            started=row["started"],
            finished=row["finished"],
            progress=CrawlProgress(url, row["visited"], row["queued"]) if is_running else None,
            report=self.get_report(url),
            recrawl_requested=bool(row["recrawl_requested"]),
            stop_requested=is_running and bool(row["stop_requested"]),
            private=bool(row["private"]),
            retry_at=row["retry_at"],
            kept_until=row["left_at"] and row["left_at"] + RETENTION_SECONDS,
            name=row["name"],
            removal_requested=bool(row["removal_requested"]),
            rejected_checksum=row["rejected_credentials"],
        )

    def _is_pending(self, url: str) -> bool:
        """Return whether the latest crawl is incomplete, so that its visits are pending."""
        return not self._get_column("completed", url)

    def _get_column(self, expression: str, url: str) -> Any:
        """Return the value of the SQL `expression` for the site's row."""
        return self._database.fetch_value(f"SELECT {expression} FROM sites WHERE url = ?", url)

    def _update_columns(self, url: str, **columns: object) -> None:
        """Set `columns` in the site's row. Raise FormicaryError if there is no such site."""
        assignments = ", ".join(f"{name} = ?" for name in columns)
        statement = f"UPDATE sites SET {assignments} WHERE url = ?"
        if not self._database.execute_statement(statement, *columns.values(), url):
            raise FormicaryError(f"{url} is not a known site.")
