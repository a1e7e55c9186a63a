"""Explains why a URL is, or is not, in the search results."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from crawler.discovery.scope import Scope, UrlPatterns, is_same_site
from crawler.settings import Site, normalize_seed_url
from indexer.store.outcome import Outcome
from indexer.store.pages import PageStore
from indexer.store.site_state import UrlLookupResult
from indexer.util.errors import FormicaryError
from indexer.util.file_urls import build_file_url, is_hidden_name, split_file_url, unquote_path
from indexer.util.urls import (
    FILE_SCHEME,
    get_page_key,
    get_root_url,
    get_url_host,
    normalize_url,
    strip_scheme,
)

_MAX_REFERRERS = 5


def lookup_url(store: PageStore, sites: Sequence[Site], user_input: str) -> UrlLookupResult:
    """Return the crawl status of the URL or file path `user_input`, without any network request.

    A bare URL path is tried on the host of each of `sites`. If several sites have a finding, the
    most informative is returned. Raise FormicaryError if `user_input` is not a valid URL.
    """
    for site in (site for site in sites if site.path):
        path = (
            unquote_path(user_input.removeprefix(FILE_SCHEME))
            if user_input.startswith(FILE_SCHEME)
            else Path(user_input)
        )
        if path.is_relative_to(site.path):
            return _lookup_in_directory(store, site, path.relative_to(site.path))
    sites = [site for site in sites if not site.path]
    if re.fullmatch(r"[^/:]+\.(html?|php|aspx?|pdf|txt|md)|(?!localhost)[^./:]+(/.*)?", user_input):
        user_input = f"/{user_input}"
    roots = (
        dict.fromkeys(get_root_url(site.url) for site in sites)
        if user_input.startswith("/")
        else [""]
    )
    urls = [_normalize_url(root.rstrip("/") + user_input) for root in roots]
    findings = [
        _lookup_in_site(store, site, address)
        for address in urls
        for site in sites
        if is_same_site(site.url, address)
        or _get_host_without_www(site.url) == _get_host_without_www(address)
    ]
    if not findings:
        host = get_url_host(next(iter(urls), ""))
        return UrlLookupResult(user_input, f"No site on {host or 'any host'} is crawled. Add one.")
    return max(
        findings, key=lambda finding: (finding.is_indexed, finding.is_known, finding.is_in_scope)
    )


def _lookup_in_site(store: PageStore, site: Site, requested_url: str) -> UrlLookupResult:
    """Return what the store and the last crawl of `site` recorded about `requested_url`."""
    pages, visits = store.get_site_pages(site.url), store.get_visits(site.url)
    home_url = store.sites.get_home(site.url)
    summaries, withdrawal_reasons, links = (
        pages.get_summaries(),
        pages.get_removal_reasons(),
        visits.get_links(),
    )
    url_on_home_host = get_root_url(home_url) + requested_url.removeprefix(
        get_root_url(requested_url)
    )
    url = (
        _find_crawled_variant(requested_url, [*summaries, *withdrawal_reasons, *links])
        or url_on_home_host
    )
    referrers = [source for source, targets in links.items() if url in targets][:_MAX_REFERRERS]
    visit = visits.get(url, pending=True) or visits.get(url, pending=False)

    def build_finding(message: str, **flags: bool) -> UrlLookupResult:
        return UrlLookupResult(url, message, site.url, referrers, **{"is_known": True} | flags)

    if store.sites.get_rows()[site.url].left_at is not None:
        return build_finding("Its site is no longer in the config, so it is out of the results.")
    if summary := summaries.get(url):
        if summary.duplicate_of:
            return build_finding(
                f"It is a duplicate of {summary.duplicate_of}, which is listed instead."
            )
        failure_note = (
            f" Its last check failed ({visit.reason})."
            if visit and visit.outcome == Outcome.FAILED
            else ""
        )
        return build_finding(
            f"It is in the results, as “{summary.title}”.{failure_note}", is_indexed=True
        )
    if url in withdrawal_reasons:
        return build_finding(f"It was removed from the results: {withdrawal_reasons[url]}.")
    if visit and visit.reason:
        verb = "could not be fetched" if visit.outcome == Outcome.FAILED else "was skipped"
        return build_finding(f"It {verb} in the last crawl: {visit.reason}.")
    scope = Scope(site, normalize_url(site.url) or site.url, home_url, links.get(home_url, ()))
    if url not in scope:
        message = f"It is outside {scope.directory_url}, the crawled directory. Add a site for it."
        return build_finding(message, is_known=False, is_in_scope=False)
    if reason := UrlPatterns(site).get_rejection_reason(url):
        return build_finding(f"It is not crawled, because it {reason}.")
    if not links and (error := store.crawls.get_report(site.url).error):
        return build_finding(error, is_known=False)
    if site.url in store.crawls.list_running_sites() or not links:
        return build_finding("The crawl has not reached it yet.", is_known=False)
    if referrers := pages.find_pages_linking_to(url)[:_MAX_REFERRERS]:
        return build_finding(
            "The only links to it are marked nofollow. Remove that, or list it in a sitemap."
        )
    message = "No crawled page links to it, and no sitemap lists it. Link to it, then recrawl."
    return build_finding(message, is_known=False)


def _lookup_in_directory(store: PageStore, site: Site, path: Path) -> UrlLookupResult:
    """Return what the last crawl of the directory `site` recorded about the relative `path`."""
    url, absolute_path = build_file_url(site.url, path), str(site.path / path)
    visit = store.get_visits(site.url).get(url, pending=False)
    if summary := store.get_site_pages(site.url).get_summaries().get(url):
        original = summary.duplicate_of and unquote_path(split_file_url(summary.duplicate_of)[1])
        message = f"It is a duplicate of {original}." if original else "It is in the results."
    elif any(map(is_hidden_name, path.parts)):
        message = "It is hidden, or in a hidden directory."
    else:
        message = f"It was skipped: {visit.reason}." if visit else "The last crawl did not see it."
    return UrlLookupResult(absolute_path, message, site.url)


def _normalize_url(user_input: str) -> str:
    """Return `user_input` as a canonical absolute URL, or raise FormicaryError."""
    try:
        url = normalize_url(normalize_seed_url(user_input))
    except ValueError as error:
        raise FormicaryError(f"{error}.") from None
    if not url:
        raise FormicaryError(f"{user_input!r} is not a web address.")
    return url


def _get_host_without_www(url: str) -> str:
    return get_url_host(url).removeprefix("www.")


def _find_crawled_variant(requested_url: str, known_urls: Iterable[str]) -> str | None:
    """Return the one of `known_urls` that is equivalent to `requested_url`, or None.

    The scheme, `www.`, a trailing slash and an index file name are ignored, as users often omit
    them. An exact match is preferred.
    """

    def compute_key(url: str) -> str:
        return get_page_key(strip_scheme(url).removeprefix("www."))

    expected_key = compute_key(requested_url)
    matches = [url for url in known_urls if compute_key(url) == expected_key]
    return requested_url if requested_url in matches else next(iter(matches), None)
