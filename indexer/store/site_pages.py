"""Storage of one site's pages, and of the HTTP responses that they were extracted from."""

import time
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from indexer.navigation import Navigation
from indexer.page import Page
from indexer.store.blobs import pack_compressed, pack_value, unpack_value
from indexer.store.database import Database
from indexer.store.page_rows import DerivedMetadata, PageRow
from indexer.util.digest import compute_digest

_WHERE_PAGE = "WHERE site = ? AND id = ?"


class StoredResponse(msgspec.Struct, frozen=True):
    """A response body, and the headers that affect its extraction, keyed by lower-case name."""

    headers: dict[str, list[str]]
    body: bytes
    signed_in: bool = False  # whether it was fetched with credentials

    def get_header(self, name: str) -> str:
        """Return the first value of the lower-case header `name`, or ""."""
        return next(iter(self.headers.get(name, ())), "")


class ExtractedResponse(msgspec.Struct, frozen=True):
    """A response and the page, if any, extracted from it.

    `extraction_key` is a hash of the settings that were used for the extraction.
    """

    response: StoredResponse
    extraction_key: int
    page: Page | None = None
    navigation: Navigation | None = None


class PageSummary(NamedTuple):
    digest: int
    title: str
    duplicate_of: str | None

    @property
    def is_searchable(self) -> bool:
        return self.duplicate_of is None


def compute_content_digest(page: Page) -> int:
    """Return a hash of the content of `page`, which is equal for duplicates at different URLs."""
    sections = [(section.line, section.anchor) for section in page.sections]
    return compute_digest(page.title, page.text, page.language, sections)


class SitePageRepository:
    """Reads and writes one site's pages and responses, in the caller's transaction.

    A *removed* page is excluded from search, but stays stored until its retention period ends.
    """

    def __init__(self, database: Database, site: str) -> None:
        self._database, self._site = database, site

    def get_summaries(self) -> dict[str, PageSummary]:
        """Return the summary of each page that is not removed, by URL."""
        query = (
            "SELECT id, digest, title, duplicate_of FROM pages WHERE site = ? AND left_at IS NULL"
        )
        return {
            url: PageSummary(*rest) for url, *rest in self._database.iter_rows(query, self._site)
        }

    def get_removal_reasons(self) -> dict[str, str]:
        """Return the reason for each removed page's removal, by URL."""
        query = "SELECT id, left_reason FROM pages INDEXED BY departed"
        query += " WHERE left_at NOT NULL AND site = ?"
        return dict(self._database.iter_rows(query, self._site))

    def is_present(self, url: str) -> bool:
        """Return whether the page at `url` exists, and neither it nor its site is removed."""
        has_site = "EXISTS (SELECT 1 FROM sites WHERE url = site AND sites.left_at IS NULL)"
        query = f"SELECT 1 FROM pages {_WHERE_PAGE} AND left_at IS NULL AND {has_site}"
        return bool(self._database.fetch_value(query, self._site, url))

    def get_page(self, url: str) -> Page:
        """Return the page at `url` as extracted, with its boilerplate and no derived metadata."""
        return unpack_value(
            self._database.fetch_value(f"SELECT page FROM pages {_WHERE_PAGE}", self._site, url),
            Page,
        )

    def get_navigation(self, url: str) -> Navigation | None:
        blob = self._database.fetch_value(
            f"SELECT navigation FROM pages {_WHERE_PAGE}", self._site, url
        )
        return unpack_value(blob, Navigation) if blob else None

    def find_pages_linking_to(self, url: str) -> list[str]:
        """Return the URLs of the pages that link to `url`, whether or not the link was followed."""
        query = "SELECT id, navigation FROM pages WHERE site = ? AND navigation NOT NULL"
        rows = self._database.iter_rows(query, self._site)
        return [
            page_url
            for page_url, blob in rows
            if any(link.url == url for link in unpack_value(blob, Navigation).links)
        ]

    def get_response(self, url: str) -> StoredResponse | None:
        query = "SELECT response FROM responses WHERE site = ? AND url = ?"
        blob = self._database.fetch_value(query, self._site, url)
        return unpack_value(blob, StoredResponse) if blob else None

    def get_extraction_key(self, url: str) -> int | None:
        """Return the key of the settings last used to extract `url`, or None if not stored."""
        query = "SELECT extraction_key FROM responses WHERE site = ? AND url = ?"
        key: int | None = self._database.fetch_value(query, self._site, url)
        return key

    def count_without_response(self) -> int:
        """Return the number of pages from store version 1 that have not been fetched since."""
        query = (
            "SELECT count(*) FROM pages WHERE site = ?1 AND left_at IS NULL"
            " AND id NOT IN (SELECT url FROM responses WHERE site = ?1)"
        )
        return int(self._database.fetch_value(query, self._site))

    def get_validators(self, url: str) -> tuple[str, str]:
        """Return the stored ETag and Last-Modified of `url`. Each is "" if there is none."""
        query = "SELECT etag, last_modified FROM responses WHERE site = ? AND url = ?"
        return next(iter(list(self._database.iter_rows(query, self._site, url))), ("", ""))

    def clear_validators(self, url: str) -> None:
        """Clear the ETag and Last-Modified of `url`, so that its next request is unconditional."""
        statement = "UPDATE responses SET etag = '', last_modified = '' WHERE site = ? AND url = ?"
        self._database.execute_statement(statement, self._site, url)

    def get_authenticated_urls(self) -> set[str]:
        """Return the URLs whose stored responses were fetched with credentials."""
        query = "SELECT url FROM responses WHERE site = ? AND signed_in"
        return {url for (url,) in self._database.iter_rows(query, self._site)}

    def list_stale_extractions(self, extraction_key: int) -> list[str]:
        """Return the URLs whose responses were last extracted with a different `extraction_key`."""
        query = "SELECT url FROM responses WHERE site = ? AND extraction_key != ?"
        return [url for (url,) in self._database.iter_rows(query, self._site, extraction_key)]

    def put_response(self, url: str, parsed: ExtractedResponse) -> None:
        """Insert or replace the response for `url`, and its page if `parsed` has one."""
        self._database.execute_statement(
            "REPLACE INTO responses VALUES (?, ?, ?, ?, ?, ?, ?)",
            self._site,
            url,
            parsed.extraction_key,
            parsed.response.get_header("etag"),
            parsed.response.get_header("last-modified"),
            parsed.response.signed_in,
            pack_compressed(parsed.response),
        )
        if parsed.page:
            self._put_page(parsed.page, parsed.navigation)

    def mark_removed(self, url: str, reason: str) -> None:
        """Exclude the page at `url` from search. It stays in the store until it expires."""
        statement = (
            f"UPDATE pages SET left_at = ?, left_reason = ? {_WHERE_PAGE} AND left_at IS NULL"
        )
        self._execute_page_change(statement, time.time(), reason, self._site, url)

    def restore_page(self, url: str) -> None:
        """Undo `mark_removed` for the page at `url`."""
        statement = (
            "UPDATE pages SET left_at = NULL, left_reason = NULL"
            f" {_WHERE_PAGE} AND left_at NOT NULL"
        )
        self._execute_page_change(statement, self._site, url)

    def remove_response(self, url: str) -> None:
        """Delete the response for `url`, unless a page was extracted from it."""
        self._database.execute_statement(
            "DELETE FROM responses WHERE site = ?1 AND url = ?2"
            " AND NOT EXISTS (SELECT 1 FROM pages WHERE site = ?1 AND id = ?2)",
            *(self._site, url),
        )

    def remove_unvisited_responses(self) -> None:
        """Delete the responses that have neither a page nor a visit."""
        self._database.execute_statement(
            "DELETE FROM responses WHERE site = ?1"
            " AND url NOT IN (SELECT id FROM pages WHERE site = ?1)"
            " AND url NOT IN (SELECT url FROM visits WHERE site = ?1)",
            self._site,
        )

    def set_duplicate_of(self, url: str, original: str | None) -> None:
        """Mark the page at `url` as a duplicate of the URL `original`, or unmark it if None."""
        self._execute_page_change(
            f"UPDATE pages SET duplicate_of = ? {_WHERE_PAGE}", original, self._site, url
        )

    def set_derived(
        self, url: str, hidden: list[int] | None, derived: DerivedMetadata, expected_digest: int
    ) -> None:
        """Store the `hidden` line indices and the `derived` metadata of the page at `url`.

        Do nothing unless the page's content digest still equals `expected_digest`. If `hidden` is
        None, the hidden lines are unchanged.
        """
        query = f"SELECT page, hidden, derived FROM pages {_WHERE_PAGE} AND digest = ?"
        for old in map(
            PageRow._make, list(self._database.iter_rows(query, self._site, url, expected_digest))
        ):
            new = PageRow(
                old.page, old.hidden if hidden is None else pack_value(hidden), pack_value(derived)
            )
            if new != old:
                self._database.execute_statement(
                    f"UPDATE pages SET fingerprint = ?, hidden = ?, derived = ? {_WHERE_PAGE}",
                    *(new.compute_fingerprint(), new.hidden, new.derived, self._site, url),
                )

    def rewrite_site_field(self) -> None:
        """Rewrite the `site` field of each serialized page, after the site's URL has changed."""
        query = f"SELECT page, hidden, derived FROM pages {_WHERE_PAGE}"
        for (url,) in list(
            self._database.iter_rows("SELECT id FROM pages WHERE site = ?", self._site)
        ):
            ((blob, *rest),) = self._database.iter_rows(query, self._site, url)
            row = PageRow(pack_value(replace(unpack_value(blob, Page), site=self._site)), *rest)
            update = f"UPDATE pages SET fingerprint = ?, page = ? {_WHERE_PAGE}"
            self._execute_page_change(update, row.compute_fingerprint(), row.page, self._site, url)

    def _put_page(self, page: Page, navigation: Navigation | None) -> None:
        """Store `page` and `navigation` if changed, keeping any duplicate or removed status."""
        row, packed_navigation = (
            PageRow(pack_value(page)),
            navigation and pack_compressed(navigation),
        )
        query = (
            f"SELECT page, navigation, duplicate_of, left_at, left_reason FROM pages {_WHERE_PAGE}"
        )
        stored = list(self._database.iter_rows(query, self._site, page.id))
        old_page, old_navigation, *status_columns = stored[0] if stored else [None] * 5
        if old_page != row.page:
            self._execute_page_change(
                "REPLACE INTO pages (id, site, fingerprint, digest, title, page, hidden, derived,"
                f" navigation, duplicate_of, left_at, left_reason) VALUES ({', '.join('?' * 12)})",
                *(
                    page.id,
                    self._site,
                    row.compute_fingerprint(),
                    compute_content_digest(page),
                    page.title,
                    *row,
                ),
                *(packed_navigation, *status_columns),
            )
        elif old_navigation != packed_navigation:
            update = f"UPDATE pages SET navigation = ? {_WHERE_PAGE}"
            self._execute_page_change(update, packed_navigation, self._site, page.id)

    def _execute_page_change(self, statement: str, *parameters: object) -> None:
        """Execute `statement`, and mark the site's structure as stale if any row changed."""
        if self._database.execute_statement(statement, *parameters):
            self._database.execute_statement(
                "UPDATE sites SET changes = changes + 1 WHERE url = ?", self._site
            )
