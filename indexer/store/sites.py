"""Storage of the list of sites, with each site's visibility and removal status."""

import time
from typing import NamedTuple

from indexer.store.database import Database
from indexer.store.site_pages import SitePageRepository
from indexer.store.site_state import RETENTION_SECONDS
from indexer.util.errors import FormicaryError

#: An SQL expression that is true if a row of `sites` is private.
IS_PRIVATE = "NOT coalesce(public, NOT used_credentials AND url NOT LIKE 'file:%')"

_PER_SITE_TABLES = ("pages", "visits", "responses")


class SiteRow(NamedTuple):
    configured: bool
    left_at: float | None
    public: bool | None
    used_credentials: bool
    name: str = ""
    settings: str = "{}"


class SiteRepository:
    """Reads and writes the `sites` table. A site is identified by its seed URL."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def get_rows(self) -> dict[str, SiteRow]:
        """Return the row of every site, including removed ones, by URL."""
        query = f"SELECT url, {', '.join(SiteRow._fields)} FROM sites ORDER BY url"
        return {url: SiteRow(*rest) for url, *rest in self._database.iter_rows(query)}

    def put_site(self, url: str, row: SiteRow) -> None:
        """Insert or update the site at `url`. A configured site's removal request is canceled."""
        self._database.execute_statement(
            f"INSERT INTO sites (url, {', '.join(SiteRow._fields)})"
            " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (url) DO UPDATE"
            " SET configured = ?2, left_at = ?3, public = ?4, used_credentials = ?5,"
            " name = ?6, settings = ?7, changes = changes + (name != ?6),"
            " removal_requested = removal_requested AND NOT ?2",
            *(url, *row),
        )

    def rename_site(self, old_url: str, new_url: str) -> None:
        """Change a site's URL in every table. The caller must have opened a transaction."""
        self._database.execute_statement("PRAGMA defer_foreign_keys = ON")
        self._database.execute_statement("UPDATE sites SET url = ? WHERE url = ?", new_url, old_url)
        for table in _PER_SITE_TABLES:
            self._database.execute_statement(
                f"UPDATE {table} SET site = ? WHERE site = ?", new_url, old_url
            )
        SitePageRepository(self._database, new_url).rewrite_site_field()

    def list_private_sites(self) -> list[str]:
        """Return the URLs of the private sites that have pages which are not removed."""
        rows = self._database.iter_rows(
            f"SELECT url FROM sites WHERE left_at IS NULL AND {IS_PRIVATE} AND EXISTS"
            " (SELECT 1 FROM pages WHERE site = url AND pages.left_at IS NULL) ORDER BY url"
        )
        return [url for (url,) in rows]

    def list_public_urls(self) -> list[str]:
        """Return each public site's seed URL, and the home page URL that the seed resolved to."""
        query = f"SELECT url, home FROM sites WHERE left_at IS NULL AND NOT ({IS_PRIVATE})"
        return [url for row in self._database.iter_rows(query) for url in row if url]

    def set_used_credentials(self, url: str, used_credentials: bool) -> None:
        """Record whether any of the site's pages may have been fetched with credentials."""
        self._database.execute_statement(
            "UPDATE sites SET used_credentials = ? WHERE url = ?", used_credentials, url
        )

    def clear_site(self, url: str) -> None:
        """Delete the site's pages, visits and responses.

        The site's own row is deleted by the next call of `delete_expired`.
        """
        with self._database.open_transaction():
            if not self._database.execute_statement(
                "UPDATE sites SET left_at = 0 WHERE url = ?", url
            ):
                raise FormicaryError(f"{url} is not a known site.")
            for table in _PER_SITE_TABLES:
                self._database.execute_statement(f"DELETE FROM {table} WHERE site = ?", url)

    def delete_expired(self) -> dict[str, int]:
        """Delete the pages and sites that were removed more than RETENTION_SECONDS ago.

        Return the number of deleted pages by site.
        """
        cutoff_time = time.time() - RETENTION_SECONDS
        expired_sites = "SELECT url FROM sites WHERE left_at < ?1"
        expired = f"FROM pages WHERE left_at < ?1 OR site IN ({expired_sites})"
        counts = dict(
            self._database.iter_rows(f"SELECT site, count(*) {expired} GROUP BY site", cutoff_time)
        )
        if counts or self._database.fetch_value(expired_sites, cutoff_time):
            with self._database.open_transaction():
                delete_responses = (
                    f"DELETE FROM responses WHERE (site, url) IN (SELECT site, id {expired})"
                )
                for statement in (
                    delete_responses,
                    f"DELETE {expired}",
                    "DELETE FROM sites WHERE left_at < ?",
                ):
                    self._database.execute_statement(statement, cutoff_time)
        return counts

    def get_home(self, url: str) -> str:
        """Return the URL that the seed resolved to in the last complete crawl, or else `url`."""
        return str(self._database.fetch_value("SELECT home FROM sites WHERE url = ?", url) or url)

    def set_home(self, url: str, home: str) -> None:
        self._database.execute_statement("UPDATE sites SET home = ? WHERE url = ?", home, url)

    def get_change_counts(self, *, stale_only: bool) -> dict[str, int]:
        """Return each site's change counter, which increases whenever its pages change.

        If `stale_only` is set, omit the sites whose derived structure is up to date.
        """
        query = "SELECT url, changes FROM sites WHERE changes != derived_changes OR NOT ?"
        return dict(self._database.iter_rows(query, stale_only))

    def mark_derived(self, url: str, change_count: int) -> None:
        """Record that the site's derived structure is up to date as of `change_count`."""
        self._database.execute_statement(
            "UPDATE sites SET derived_changes = ? WHERE url = ?", change_count, url
        )
