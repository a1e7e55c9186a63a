"""Finds and downloads a site's sitemaps (sitemaps.org, protocol 0.9)."""

from collections import deque
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import NamedTuple

from crawler.discovery.scope import Scope, is_same_site
from crawler.discovery.sitemap_parser import MAX_BYTES, Sitemap, parse_sitemap
from crawler.fetch.client import SiteClient
from crawler.fetch.responses import FetchError, get_redirect_target
from crawler.fetch.robots import RobotsRules, is_html_body
from indexer.util.urls import get_root_url, make_link_resolver, sort_query

MAX_SITEMAPS = 1000


class SitemapFailure(NamedTuple):
    """Why a sitemap could not be read. `is_declared` is False if its URL was only a guess."""

    reason: str
    is_declared: bool
    is_transient: bool


@dataclass
class SitemapResult:
    """The combined contents of a site's sitemaps.

    Attributes:
        links: The URLs of the listed pages, with their parameters in the original order.
        lastmods: The `lastmod` value of each listed page, by normalized URL.
        failures: The sitemaps that could not be read, by URL.
        ignored: The reason for each sitemap that the crawl must not use, by URL.
        has_html_response: Whether the server returned an HTML page for a sitemap URL.
        is_complete: False if a sitemap may list pages that are not in `links`.
    """

    links: list[str] = field(default_factory=list)
    lastmods: dict[str, str] = field(default_factory=dict)
    failures: dict[str, SitemapFailure] = field(default_factory=dict)
    ignored: dict[str, str] = field(default_factory=dict)
    has_html_response: bool = False
    is_complete: bool = True


async def read_sitemaps(
    client: SiteClient, robots: RobotsRules, scope: Scope, max_pages: int
) -> SitemapResult:
    """Read the sitemaps that robots.txt declares, or else those at the default URLs.

    Only pages in `scope` are kept. No further sitemap is read once `max_pages` have been found.
    """
    root_url = get_root_url(scope.directory_url)

    def get_rejection_reason(url: str) -> str | None:
        return robots.get_rejection_reason(url) if url.startswith(root_url) else "outside the site"

    declared_urls = list(filter(None, map(make_link_resolver(root_url), robots.sitemaps)))
    default_urls = [f"{scope.directory_url}sitemap.xml", f"{root_url}sitemap.xml"]
    guessed_urls = default_urls if all(map(get_rejection_reason, declared_urls)) else []
    queue, seen_urls, result = deque(declared_urls + guessed_urls), set[str](), SitemapResult()
    while queue and len(seen_urls) < MAX_SITEMAPS and len(result.links) < max_pages:
        if (url := _normalize_origin(queue.popleft(), root_url)) in seen_urls:
            continue
        is_guess = url in guessed_urls and url not in (
            _normalize_origin(other, root_url) for other in declared_urls
        )
        if reason := get_rejection_reason(url):
            if not is_guess:
                result.ignored[url] = f"it is {reason}"
            continue
        seen_urls.add(url)
        if sitemap := await _fetch_sitemap(client, url, is_guess, result):
            queue += sitemap.sitemaps
            pages = {
                _normalize_origin(link, root_url): date for link, date in sitemap.pages.items()
            }
            if pages and not any(link.startswith(root_url) for link in pages):
                result.ignored[url] = f"it lists only other sites' pages, such as {min(pages)}"
            links = [link for link in pages if link in scope]
            result.links += links
            result.lastmods |= {sort_query(link): pages[link] for link in links}
    result.is_complete &= not (queue or result.failures or result.ignored)
    return result


async def _fetch_sitemap(
    client: SiteClient, url: str, is_guess: bool, result: SitemapResult
) -> Sitemap | None:
    """Download and parse the sitemap at `url`, and record any error in `result`."""
    response = None
    try:
        response = await client.fetch_with_redirects(url, MAX_BYTES)
        if response.status == HTTPStatus.NOT_FOUND and is_guess:
            return None
        if (target := get_redirect_target(response)) and not is_same_site(response.url, target):
            result.ignored[url] = f"it redirects out of the site, to {target}"
        if response.status != HTTPStatus.OK:
            raise FetchError(f"HTTP {response.status}")
        if is_html_body(response.body):
            result.has_html_response = True
            raise FetchError("a web page in its place")
        sitemap = parse_sitemap(response.body)
    except FetchError as error:
        result.failures[url] = SitemapFailure(str(error), not is_guess, response is None)
        return None
    result.is_complete &= sitemap.is_complete
    if sitemap.error:
        result.failures[url] = SitemapFailure(sitemap.error, is_declared=True, is_transient=False)
    return sitemap


def _normalize_origin(url: str, root_url: str) -> str:
    """Move `url` under `root_url` if the two differ only in their scheme or in `www.`."""
    if not url.startswith(root_url) and (
        is_same_site(root_url, url) or is_same_site(url, root_url)
    ):
        return root_url + url.removeprefix(get_root_url(url))
    return url
