"""Builds the error and notes that are reported after a crawl, and decides whether to retry it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

from crawler.discovery.frontier import OVER_MAX_DEPTH, OVER_MAX_PAGES
from crawler.errors import CredentialsError, StoppedError
from crawler.recrawl.journal import CrawlStats
from crawler.recrawl.parsing import NOINDEX, SIGN_IN_FORM, Obstacle
from crawler.recrawl.removals import MIN_CONFIRMING_CRAWLS, is_mass_removal
from crawler.settings import Site
from indexer.extract.media_types import MISSING_OFFICE_EXTRA_REASON
from indexer.store.site_state import RETENTION_DAYS
from indexer.store.visits import Visit
from indexer.util.errors import FormicaryError
from indexer.util.plural import format_count

_MAX_PAGES_FOR_ADVICE = 5
_MAX_LISTED_URLS = 4
_ADVICE: dict[str, str] = {
    Obstacle.SCRIPTS: (
        "its page needs JavaScript. Give it `render: true` in the config, and list any other host "
        "that its scripts come from under `render_hosts`"
    ),
    Obstacle.SIGN_IN: "it shows a sign-in form. Give credentials with `login` or `headers_env`",
    Obstacle.NOFOLLOW: "its first page is marked nofollow. Remove that, or publish a sitemap",
    "HTTP 401": "it returns HTTP 401. Give credentials with `auth_env` or `headers_env`",
    NOINDEX: "it is marked noindex. Remove that from its robots meta tag or X-Robots-Tag header",
}


@dataclass(frozen=True)
class CrawlSummary:
    """The error and notes of a crawl. `should_retry` schedules the next crawl with backoff."""

    error: str | None = None
    notes: tuple[str, ...] = ()
    should_retry: bool = False
    are_credentials_rejected: bool = False


def summarize_crawl(
    site: Site, home_visit: Visit, stats: CrawlStats, skip_reasons: list[str]
) -> CrawlSummary:
    """Return the summary of a completed crawl. `skip_reasons` has one entry per skipped URL."""
    notes = _describe_refusals(stats)
    for limit in (OVER_MAX_PAGES, OVER_MAX_DEPTH):
        if count := skip_reasons.count(limit):
            notes.append(f"{count:,} addresses are {limit}. Raise it in the config to crawl them.")
    if count := skip_reasons.count(MISSING_OFFICE_EXTRA_REASON):
        notes.append(
            f"The `office` extra would add {format_count(count, 'file')}. "
            "Install it with `pip install 'formicary[office]'`."
        )
    error = _describe_rejected_credentials(site, stats) or _describe_hold(site, stats)
    if error := error or _describe_empty_crawl(site, home_visit, stats):
        is_rejected = bool(stats.unauthorized_count) or home_visit.reason == SIGN_IN_FORM
        return CrawlSummary(
            error, tuple(notes), should_retry=True, are_credentials_rejected=is_rejected
        )
    if home_visit.state.obstacle and stats.page_count <= _MAX_PAGES_FOR_ADVICE:
        notes.append(f"Few pages were found: {_ADVICE[home_visit.state.obstacle]}.")
    elif stats.page_count == 1 and skip_reasons and not (notes or site.path):
        notes.append("Only one page was found. `formicary status --list skipped` says why.")
    should_retry = bool(stats.transient_failure_reasons) or is_mass_removal(
        len(stats.refusal_reasons), stats.previous_page_count
    )
    return CrawlSummary(None, tuple(notes), should_retry)


def summarize_failure(
    site: Site, error: FormicaryError, stats: CrawlStats | None = None
) -> CrawlSummary:
    """Return the summary of a crawl that ended with `error`.

    `stats` is given if the stored pages were checked despite the error.
    """
    message = f"Could not crawl {site.url}: {str(error).rstrip('.')}."
    if isinstance(error, StoppedError):
        return CrawlSummary(f"The crawl of {site.url} was stopped on request.")
    if stats is None:
        return CrawlSummary(
            message, should_retry=True, are_credentials_rejected=isinstance(error, CredentialsError)
        )
    errors = _describe_rejected_credentials(site, stats), _describe_hold(site, stats)
    notes = (*_describe_refusals(stats), *filter(None, errors))
    return CrawlSummary(
        message, notes, should_retry=True, are_credentials_rejected=bool(stats.unauthorized_count)
    )


def add_credentials_error(summary: CrawlSummary, site: Site, url: str) -> CrawlSummary:
    """Return `summary` with the error that `url` returns 401 and the credentials open no page."""
    error = (
        f"{site.url} does not accept the credentials in {', '.join(site.secret_variables)}: {url} "
        "returns HTTP 401, and no page was found that they open. If they are right, `exclude` it."
    )
    return replace(summary, error=summary.error or error, are_credentials_rejected=True)


def describe_blocked_requests(blocked_counts: Counter[str]) -> list[str]:
    """Return a note that lists the most frequently blocked script requests, if there were any."""
    if not blocked_counts:
        return []
    top_urls = ", ".join(url for url, _ in blocked_counts.most_common(_MAX_LISTED_URLS))
    return [f"Script requests were blocked: {top_urls}. If pages need them, see `render_hosts`."]


def describe_ignored_sitemaps(reasons: Mapping[str, str]) -> list[str]:
    """Return a note for the first few sitemap URLs in `reasons`, and a count of the others."""
    notes = [f"The sitemap {url} was not used: {reason}." for url, reason in reasons.items()]
    if (other_count := len(notes) - _MAX_LISTED_URLS) > 0:
        notes[_MAX_LISTED_URLS:] = [
            f"The crawl ignored {format_count(other_count, 'more sitemap')}."
        ]
    return notes


def _describe_refusals(stats: CrawlStats) -> list[str]:
    """Return a note about the pages that were withdrawn as refused, if there were any."""
    if not stats.refusal_reasons:
        return []
    return [
        f"Out of the results, as refused ({_find_top_reason(stats.refusal_reasons)}): "
        f"{format_count(len(stats.refusal_reasons), 'page')}, kept for {RETENTION_DAYS} days."
    ]


def _describe_rejected_credentials(site: Site, stats: CrawlStats) -> str | None:
    """Return the error for pages that rejected the credentials, or None if none did."""
    if not stats.unauthorized_count:
        return None
    return (
        f"{site.url} does not accept the credentials in {', '.join(site.secret_variables)} for "
        f"{format_count(stats.unauthorized_count, 'page')}. Nothing was removed. "
        "If the credentials are "
        f"right, `formicary crawl --accept-removals {site.url}` removes those pages."
    )


def _describe_hold(site: Site, stats: CrawlStats) -> str | None:
    """Return the error for a held removal or a site-wide outage, or None if there is neither."""
    held_count, reason = len(stats.hold.urls), stats.hold.top_reason
    if not held_count:
        outage_message = f"Most pages of {site.url} now fail ({reason}). They are kept."
        return outage_message if stats.hold.is_outage else None
    return (
        f"{held_count:,} of the {stats.previous_page_count:,} pages of {site.url} would be removed "
        f"({reason}), so the removal is held. `formicary crawl --accept-removals {site.url}` "
        f"carries it out, as do {MIN_CONFIRMING_CRAWLS} crawls that confirm it over at least a day."
    )


def _describe_empty_crawl(site: Site, home_visit: Visit, stats: CrawlStats) -> str | None:
    """Return an error with advice if the crawl found nothing to index, or else None.

    A sign-in form or an unrendered app shell at the home page does not count as a page.
    """
    is_blocked = home_visit.state.obstacle in (Obstacle.SCRIPTS, Obstacle.SIGN_IN)
    if stats.page_count > int(is_blocked and not site.render):
        return None
    advice = _ADVICE.get(home_visit.reason) or _ADVICE.get(home_visit.state.obstacle)
    if site.render and home_visit.state.obstacle == Obstacle.SCRIPTS:
        advice = "its scripts show no text. If they need another host, list it in `render_hosts`"
    cause = advice or f"{home_visit.reason}. `formicary status --list skipped` lists the other URLs"
    return f"Found nothing to index at {site.url}: {cause}."


def _find_top_reason(reasons: list[str]) -> str:
    return Counter(reasons).most_common(1)[0][0]
