"""Storage of per-URL crawl results, for a site's last complete crawl and its pending one."""

from collections.abc import Iterator

import msgspec

from indexer.store.blobs import pack_compressed, pack_value, unpack_value
from indexer.store.database import Database
from indexer.store.outcome import Outcome
from indexer.store.site_pages import ExtractedResponse
from indexer.util.urls import sort_query

# These fields keep their old serialized names, which avoids rewriting every row.
_STORED_NAMES = {"extraction_key": "recipe", "signature": "likeness"}


class FetchState(msgspec.Struct, frozen=True, omit_defaults=True, rename=_STORED_NAMES):
    """The metadata of a response that lets a later crawl avoid downloading it again.

    extraction_key: a hash of the settings that it was extracted with.
    fetched: when the server last responded.
    lastmod: the URL's date in the sitemap.
    signature: equal for responses that look like the same placeholder page.
    obstacle: why the crawl may be unable to follow links from this URL.
    is_transient: whether the request failed in a way that a retry may fix.
    held_since, held_crawls: since when, and for how many crawls, its removal has been deferred.
    """

    extraction_key: int = 0
    fetched: float = 0
    status: int = 0
    etag: str = ""
    last_modified: str = ""
    is_listed: bool = False
    lastmod: str = ""
    links: list[str] = []
    redirect: str = ""
    canonical: str = ""
    signature: str = ""
    obstacle: str = ""
    has_response: bool = False
    has_page: bool = False
    is_refusal: bool = False
    is_transient: bool = False
    held_since: float = 0
    held_crawls: int = 0


class UrlAliases(msgspec.Struct, frozen=True):
    """The fields of `FetchState` that give another URL for the page, for partial decoding."""

    redirect: str = ""
    canonical: str = ""


class Visit(msgspec.Struct, frozen=True):
    """The result of crawling `url`. `reading` holds its parsed response until that is stored."""

    url: str
    outcome: Outcome
    reason: str = ""
    state: FetchState = FetchState()
    reading: ExtractedResponse | None = None


class VisitRepository:
    """Reads and writes one site's visits, in the caller's transaction.

    A *pending* visit belongs to the unfinished crawl, and any other to the last complete crawl.
    """

    def __init__(self, database: Database, site: str) -> None:
        self._database, self._site = database, site

    def get(self, url: str, *, pending: bool) -> Visit | None:
        """Return the visit of `url` in the pending or the last complete crawl, or None."""
        for outcome, reason, state, draft in self._database.iter_rows(
            "SELECT outcome, reason, state, draft FROM visits"
            " WHERE site = ? AND pending = ? AND url = ?",
            self._site,
            pending,
            url,
        ):
            parsed = unpack_value(draft, ExtractedResponse) if draft else None
            return Visit(url, Outcome(outcome), reason, unpack_value(state, FetchState), parsed)
        return None

    def iter_pending(self) -> Iterator[Visit]:
        rows = self._database.iter_rows(
            "SELECT url FROM visits WHERE site = ? AND pending", self._site
        )
        return filter(None, (self.get(url, pending=True) for (url,) in list(rows)))

    def get_aliases(self) -> dict[str, UrlAliases]:
        """Return the redirect target and canonical URL of each URL, from its latest visit."""
        query = "SELECT url, state FROM visits WHERE site = ? ORDER BY pending"
        return {
            url: unpack_value(state, UrlAliases)
            for url, state in self._database.iter_rows(query, self._site)
        }

    def get_links(self) -> dict[str, list[str]]:
        """Return the outgoing links of each URL, from its latest visit."""
        query = "SELECT url, state FROM visits WHERE site = ? ORDER BY pending"
        rows = self._database.iter_rows(query, self._site)
        return {
            url: list(map(sort_query, unpack_value(state, FetchState).links)) for url, state in rows
        }

    def put_pending(self, visit: Visit) -> None:
        self._database.execute_statement(
            "REPLACE INTO visits (site, pending, url, outcome, reason, state, draft)"
            " VALUES (?, 1, ?, ?, ?, ?, ?)",
            self._site,
            visit.url,
            visit.outcome,
            visit.reason,
            pack_value(visit.state),
            pack_compressed(visit.reading) if visit.reading else None,
        )

    def update_pending_outcome(self, url: str, outcome: Outcome, reason: str) -> None:
        """Set the `outcome` and `reason` of the pending visit of `url`, unless it is HELD."""
        self._database.execute_statement(
            "UPDATE visits SET outcome = ?, reason = ?"
            " WHERE site = ? AND pending = 1 AND url = ? AND outcome != 'held'",
            outcome,
            reason,
            self._site,
            url,
        )

    def delete_visit(self, url: str, *, pending: bool) -> None:
        query = "DELETE FROM visits WHERE site = ? AND pending = ? AND url = ?"
        self._database.execute_statement(query, self._site, pending, url)

    def commit_pending(self) -> None:
        """Replace the last complete crawl's visits with the pending ones, dropping their drafts."""
        self._database.execute_statement(
            "DELETE FROM visits WHERE site = ? AND NOT pending", self._site
        )
        query = "UPDATE visits SET pending = 0, draft = NULL WHERE site = ?"
        self._database.execute_statement(query, self._site)
