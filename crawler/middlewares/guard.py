"""Keeps the requests that users' middlewares create or rewrite within the site's scope."""

import re
from collections.abc import Callable

from scrapy import Request

from crawler.discovery.scope import UrlPatterns
from crawler.fetch.client import SiteClient
from crawler.fetch.responses import ForbiddenRequestError
from crawler.middlewares.base import SiteMiddleware
from indexer.util.urls import normalize_url


class ScopeGuardMiddleware(SiteMiddleware):
    """Rejects an out-of-scope URL that the crawl itself did not request. It cannot be disabled.

    The crawl sets `url_filter` once it knows the scope. That function returns why a URL must not
    be fetched, or None if it may be.
    """

    def __init__(self, client: SiteClient) -> None:
        super().__init__(client)
        self.url_filter: Callable[[str], str | None] = lambda url: "outside the site"
        self._patterns = UrlPatterns(self.site)

    def process_request(self, request: Request) -> None:
        """Raise ForbiddenRequestError if `request` is neither pending nor in scope."""
        pending_urls = self.client.pending_urls
        if request.url in pending_urls:
            return
        url = normalize_url(request.url) or ""
        # A middleware may add a parameter, such as an API key, to any URL that the crawl requests.
        is_variant = any(_split_url(pending_url) <= _split_url(url) for pending_url in pending_urls)
        if (
            reason := self._patterns.get_exclusion_reason(url)
            if is_variant
            else self.url_filter(url)
        ):
            raise ForbiddenRequestError(request.url, reason)


def _split_url(url: str) -> set[str]:
    """Return a set of `url` without its query, and each `name=value` parameter."""
    return set(re.split("[?&]", url))
