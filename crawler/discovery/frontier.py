"""The crawl frontier: queues URLs in breadth-first order, and detects crawler traps."""

import asyncio
import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from crawler.discovery.combinations import QueryValueTracker
from crawler.discovery.scope import Scope
from crawler.fetch.robots import RobotsRules
from crawler.settings import Site
from indexer.util.urls import sort_query, strip_query

MAX_URL_LENGTH = 2000
MAX_SEGMENT_REPEATS = 3
MAX_CHAIN_LENGTH = 30
OVER_MAX_PAGES = "over `max_pages`"
OVER_MAX_DEPTH = "deeper than `max_depth`"

_QUERY_VALUE = re.compile(r"=[^&]*")


class Candidate(NamedTuple):
    """A URL to visit, `depth` links away from the seed.

    `chain_length` counts the consecutive links to it that changed only query values, on pages with
    no other new link. It grows in a calendar, but not in a paginated list of articles.
    """

    url: str
    depth: int = 0
    chain_length: int = 0


class Frontier:
    """Puts each acceptable URL in `queue` once.

    `url_filter` is an additional rule. It returns why a URL must not be fetched, or None.

    Attributes:
        accepted_urls: `home_url` and every URL that has been queued.
        skip_reasons: The reason for each in-scope URL that has not been queued.
    """

    def __init__(
        self,
        site: Site,
        scope: Scope,
        robots: RobotsRules,
        queue: asyncio.Queue[Candidate],
        home_url: str,
        url_filter: Callable[[str], str | None] = lambda url: None,
    ) -> None:
        self._url_filter = url_filter
        self._site, self._scope, self._robots, self._queue = site, scope, robots, queue
        self.accepted_urls = {home_url}
        self.skip_reasons: dict[str, str] = {}
        self._seen_links = {home_url}
        self._variant_counts = Counter[str]()
        self._combinations = QueryValueTracker()

    def add_links(self, source: Candidate, links: Iterable[str]) -> None:
        """Queue the new, acceptable URLs among the `links` of the page `source`.

        The `links` must have their query parameters in the original order.
        """
        new_links = [link for link in links if link not in self._seen_links and link in self._scope]
        source_pattern = _strip_query_values(source.url)
        chain_length = (
            0
            if any(_strip_query_values(link) != source_pattern for link in new_links)
            else source.chain_length + 1
        )
        for link in new_links:
            if (url := sort_query(link)) in self.accepted_urls:
                self._seen_links.add(link)
                continue
            candidate = Candidate(url, source.depth + 1, chain_length)
            # A rule may name the parameters in either order.
            if reason := self.get_rejection_reason(url) or (
                link != url and self._robots.get_rejection_reason(link)
            ):
                self._seen_links.add(link)
            # Traps and limits depend on the source page, so another link is checked again.
            reason = (
                reason or self._detect_trap(candidate, source.url) or self._check_limits(candidate)
            )
            if reason:
                self.skip_reasons[url] = reason
            else:
                self.skip_reasons.pop(url, None)
                self.accepted_urls.add(url)
                self._combinations.add_url(url)
                self._seen_links.add(link)
                self._queue.put_nowait(candidate)

    def get_rejection_reason(self, url: str) -> str | None:
        """Return why `url` must not be fetched, regardless of the link to it, or None."""
        if url not in self._scope:
            return "outside the site"
        return (
            self._robots.get_rejection_reason(url)
            or self._scope.get_rejection_reason(url)
            or self._url_filter(url)
        )

    def _detect_trap(self, candidate: Candidate, source_url: str) -> str | None:
        """Return a reason if `candidate`, linked from `source_url`, is in a crawler trap."""
        path = strip_query(candidate.url)
        if len(candidate.url) > MAX_URL_LENGTH:
            return "endless addresses: too long"
        segment_counts = Counter(path.removeprefix(self._scope.directory_url).split("/"))
        if max(segment_counts.values()) > MAX_SEGMENT_REPEATS:
            return "endless addresses: the path repeats itself"
        if candidate.chain_length > MAX_CHAIN_LENGTH:
            return "endless addresses: each links only to the next"
        if path != strip_query(source_url):
            return None
        if self._combinations.is_permutation(candidate.url, source_url):
            return "endless addresses: the same values in another order"
        if "&" in candidate.url or self._combinations.is_extension(candidate.url, source_url):
            self._variant_counts[path] += 1
            if self._variant_counts[path] > self._site.max_variants:
                return "endless addresses: over `max_variants`"
        return None

    def _check_limits(self, candidate: Candidate) -> str | None:
        """Return a reason if `candidate` exceeds the site's `max_depth` or `max_pages`."""
        if candidate.depth > self._site.max_depth:
            return OVER_MAX_DEPTH
        return OVER_MAX_PAGES if len(self.accepted_urls) >= self._site.max_pages else None


def _strip_query_values(url: str) -> str:
    """Return `url` without its query values, so that ?paged=2 equals ?paged=3 but not ?p=3."""
    return _QUERY_VALUE.sub("", sort_query(url))
