"""Applies a site's `include` and `exclude` to the pages that are already stored."""

import logging

from crawler.discovery.scope import PATTERN_REJECTION_REASONS, UrlPatterns
from crawler.recrawl.duplicates import mark_duplicates
from crawler.settings import Site
from indexer.store.pages import PageStore
from indexer.util.plural import format_count

log = logging.getLogger("formicary")


def exclude_pages(store: PageStore, site: Site) -> None:
    """Withdraw the pages that the patterns of `site` reject, within the caller's transaction."""
    patterns, pages = UrlPatterns(site), store.get_site_pages(site.url)
    home_url, excluded_count = store.sites.get_home(site.url), 0
    for url in pages.get_summaries() if site.include or site.exclude else ():
        if reason := patterns.get_page_rejection_reason(url, is_home=url == home_url):
            pages.mark_removed(url, reason)
            excluded_count += 1
    if excluded_count:
        mark_duplicates(store, site.url)
        log.warning(f"Now excluded from {site.url}: {format_count(excluded_count, 'page')}.")


def restore_pages(store: PageStore, site: Site) -> None:
    """Restore the pages that `site` no longer excludes, within the caller's transaction."""
    if urls := find_restorable_urls(store, site):
        for url in urls:
            store.get_site_pages(site.url).restore_page(url)
        mark_duplicates(store, site.url)
        log.warning(f"{len(urls):,} pages of {site.url} are no longer excluded, and are restored.")


def find_restorable_urls(store: PageStore, site: Site) -> list[str]:
    """Return the URLs that were withdrawn for a pattern that `site` no longer has."""
    if site.path:  # The next crawl of a directory restores its files.
        return []
    patterns, pages = UrlPatterns(site), store.get_site_pages(site.url)
    excluded = (
        url
        for url, reason in pages.get_removal_reasons().items()
        if reason in PATTERN_REJECTION_REASONS
    )
    urls = {url for url in excluded if not patterns.get_rejection_reason(url)}
    # A page that was fetched with credentials is fetched again before it joins a public site.
    return sorted(
        urls - pages.get_authenticated_urls() if urls and not site.has_credentials else urls
    )
