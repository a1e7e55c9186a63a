"""Computes when each site is next crawled."""

import time
from collections.abc import Sequence

from crawler.credential_checksum import has_changed_credentials
from crawler.settings import Site
from indexer.store.site_state import SiteState


def compute_next_crawl_time(state: SiteState, site: Site, is_in_config: bool) -> float | None:
    """Return the Unix time at which `site` is due, or None if no crawl is scheduled.

    None is scheduled while the site is being crawled or is withdrawn, if its `recrawl` is `never`,
    or while its rejected credentials are unchanged.
    """
    is_withdrawn = (
        state.kept_until or state.removal_requested or (state.configured and not is_in_config)
    )
    if state.progress or is_withdrawn:
        return None
    if state.recrawl_requested:
        return time.time()
    if (interval := site.recrawl_seconds) is None:
        return None
    if not state.finished:
        return time.time()
    if state.rejected_checksum:
        return time.time() if has_changed_credentials(site, state.rejected_checksum) else None
    return state.retry_at or state.finished + interval


def find_due_sites(states: Sequence[SiteState], configured_sites: Sequence[Site]) -> list[str]:
    """Return the URLs of the sites to crawl now, including configured ones that are new."""
    stored_urls = {state.url for state in states}
    due_urls = [state.url for state in states if state.is_waiting]
    return due_urls + [site.url for site in configured_sites if site.url not in stored_urls]
