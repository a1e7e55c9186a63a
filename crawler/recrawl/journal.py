"""The journal of a crawl's visits, which updates the site's pages and lets the crawl resume.

New pages, ordinary edits and refusals (401, 403, 451, robots.txt, noindex) are applied immediately.
Any other visit that would remove or replace a page is deferred until the whole site has been
crawled, so that an outage or a killed process loses no page.
"""

import time
from collections import Counter
from dataclasses import dataclass
from http import HTTPStatus

from msgspec.structs import replace

from crawler import site_list
from crawler.discovery.scope import UrlPatterns
from crawler.recrawl import removals
from crawler.recrawl.duplicates import mark_duplicates
from crawler.recrawl.parsing import NOINDEX, Obstacle
from crawler.settings import Site
from indexer.store.outcome import Outcome
from indexer.store.pages import PageStore
from indexer.store.visits import FetchState, Visit

GONE_STATUSES = {HTTPStatus.NOT_FOUND, HTTPStatus.GONE}
REFUSAL_STATUSES = {
    HTTPStatus.UNAUTHORIZED,
    HTTPStatus.FORBIDDEN,
    HTTPStatus.UNAVAILABLE_FOR_LEGAL_REASONS,
}
MAX_RESUME_AGE_SECONDS = 86_400
# Sitemap dates are often stale, so an unchanged `lastmod` replaces a request only up to this age.
MAX_LASTMOD_AGE_SECONDS = 7 * 86_400


@dataclass(frozen=True)
class CrawlStats:
    """The statistics of a completed crawl.

    previous_page_count:       the number of searchable pages before the crawl.
    page_count:                the number of pages after it.
    refusal_reasons:           one reason for each searchable page that was refused.
    transient_failure_reasons: one reason for each URL that failed transiently.
    unauthorized_count:        the number of pages for which the credentials were rejected.
    hold:                      the removals that were held instead of applied.
    """

    previous_page_count: int
    page_count: int
    refusal_reasons: list[str]
    transient_failure_reasons: list[str]
    unauthorized_count: int
    hold: removals.RemovalHold


class Journal:
    """Records the visits of one crawl of `site`, and applies them to `store`.

    If `is_requested`, a user started the crawl and every page is checked. Otherwise recent visits
    may be reused. `accepted_removals` says which removals are exempt from being held.

    stored_pages: the summaries of the site's pages at the start of the crawl, by URL.
    home_url:     the URL of the site's home page at the start of the crawl.
    seen_urls:    the URLs that this crawl has visited or skipped.
    visit_count:  the number of visits, without skipped URLs.
    """

    def __init__(
        self,
        store: PageStore,
        site: Site,
        is_requested: bool,
        accepted_removals: removals.AcceptedRemovals,
    ) -> None:
        self._store, self._site, self._initial_patterns = store, site, UrlPatterns(site)
        self._is_requested, self._accepted_removals = is_requested, accepted_removals
        self.accepts_removals = accepted_removals != removals.AcceptedRemovals.NONE
        self._extraction_key = site.extraction_key
        self._pages, self._visits = store.get_site_pages(site.url), store.get_visits(site.url)
        self.get_page, self.get_response = self._pages.get_page, self._pages.get_response
        self.stored_pages, self.home_url = (
            self._pages.get_summaries(),
            store.sites.get_home(site.url),
        )
        # A response that was fetched with credentials is not valid for a crawl without them.
        self._authenticated_urls = (
            set() if site.has_credentials else self._pages.get_authenticated_urls()
        )
        # A retry that is caused only by some failed pages need not request all the others again.
        last_report = store.crawls.get_report(site.url)
        self._is_retry = bool(store.crawls.get_failure_count(site.url)) and not last_report.error
        self._buffered_visits: list[Visit] = []
        self.seen_urls: set[str] = set()
        self.visit_count = 0

    def get_previous_visit(self, url: str) -> Visit:
        """Return the latest visit of `url` that was applied, or a blank visit if there is none."""
        visit = self._visits.get(url, pending=True)
        if visit is None or _is_deferred(visit):
            visit = self._visits.get(url, pending=False)
        return visit or Visit(url, Outcome.SKIPPED)

    def get_validators(self, url: str) -> tuple[str, str]:
        """Return the ETag and Last-Modified for a conditional request of `url`, or blanks."""
        return ("", "") if url in self._authenticated_urls else self._pages.get_validators(url)

    def find_reusable_visit(self, url: str, lastmod: str | None) -> Visit | None:
        """Return an earlier visit that makes a request of `url` unnecessary, or None.

        Only a scheduled crawl reuses visits. It does so when it resumes an interrupted crawl, when
        it retries other pages' failures, or when a page has no validators and its sitemap `lastmod`
        is unchanged.
        """
        if self._is_requested:
            return None
        visit = self.get_previous_visit(url)
        state, age = visit.state, time.time() - visit.state.fetched
        if not (state.has_page and self.is_store_current(visit)):
            return None
        is_resumed = age < MAX_RESUME_AGE_SECONDS and self._visits.get(url, pending=True) == visit
        is_retried = self._is_retry and age < (self._site.recrawl_seconds or 0) / 2
        has_no_validators = not (state.etag or state.last_modified)
        is_lastmod_unchanged = has_no_validators and bool(lastmod) and lastmod == state.lastmod
        if is_resumed:
            return visit
        if is_retried or (is_lastmod_unchanged and age < MAX_LASTMOD_AGE_SECONDS):
            return self.build_unchanged_visit(visit)
        return None

    def is_store_current(self, visit: Visit) -> bool:
        """Return whether the store has the response of `visit`, parsed with current settings."""
        state, url = visit.state, visit.url
        return (
            state.extraction_key == self._extraction_key == self._pages.get_extraction_key(url)
            and (state.etag, state.last_modified) == self.get_validators(url)
            and state.has_response
            and url not in self._authenticated_urls
            and state.has_page == (url in self.stored_pages)
            and visit.outcome not in (Outcome.FAILED, Outcome.HELD)
        )

    def build_unchanged_visit(self, previous_visit: Visit) -> Visit:
        """Return the visit of a URL that has not changed since `previous_visit`."""
        if previous_visit.state.has_page:
            return Visit(
                previous_visit.url,
                Outcome.UNCHANGED,
                state=replace(previous_visit.state, signature=""),
            )
        return replace(previous_visit, outcome=Outcome.SKIPPED)

    def build_pageless_visit(self, url: str, reason: str, state: FetchState) -> Visit:
        """Return the visit of a `url` with nothing to index: REMOVED if stored, or else SKIPPED."""
        return Visit(
            url, Outcome.REMOVED if url in self.stored_pages else Outcome.SKIPPED, reason, state
        )

    def build_failed_visit(
        self, url: str, reason: str, state: FetchState, *, is_transient: bool
    ) -> Visit:
        """Return a FAILED visit of `url`, with the canonical link of the previous visit.

        The previous links are kept too, unless the status says that the page is gone or refused.
        """
        previous_state = self.get_previous_visit(url).state
        was_nofollow = previous_state.obstacle == Obstacle.NOFOLLOW
        state = replace(
            state,
            # Keep the old links, or pages that only this one links to would seem unlinked.
            links=previous_state.links
            if is_transient or state.status not in GONE_STATUSES | REFUSAL_STATUSES
            else [],
            canonical=previous_state.canonical,
            signature=reason,
            obstacle=state.obstacle or (Obstacle.NOFOLLOW if was_nofollow else ""),
            is_transient=is_transient,
            has_response=previous_state.has_response,
        )
        return Visit(url, Outcome.FAILED, reason, state)

    def skip_url(self, url: str, reason: str, *, is_refusal: bool) -> None:
        """Record that `url` was not requested, for `reason`. A stored page is then removed."""
        self._buffered_visits.append(
            self.build_pageless_visit(url, reason, FetchState(is_refusal=is_refusal))
        )
        self.seen_urls.add(url)

    def record_visit(self, visit: Visit) -> None:
        """Buffer `visit` until the next `flush_visits`."""
        self._buffered_visits.append(visit)
        self.seen_urls.add(visit.url)
        self.visit_count += 1

    def list_previous_sitemap_urls(self) -> list[str]:
        """Return the stored URLs that were, or may have been, in a sitemap at the last crawl."""
        visits = filter(None, (self._visits.get(url, pending=False) for url in self.stored_pages))
        # Version 1 of the store kept no responses, and did not record sitemap membership.
        return [
            visit.url
            for visit in visits
            if visit.state.is_listed or self._pages.get_extraction_key(visit.url) is None
        ]

    def flush_visits(self) -> None:
        """Write the buffered visits in one transaction, and apply those that are not deferred."""
        with self._store.open_transaction():
            patterns = UrlPatterns(site_list.load_site(self._store, self._site.url) or self._site)
            for visit in (self._apply_patterns(visit, patterns) for visit in self._buffered_visits):
                self._visits.put_pending(visit if _is_deferred(visit) else self._apply_visit(visit))
        self._buffered_visits.clear()

    def commit_crawl(
        self, home_url: str, unlinked_urls: set[str], is_seed_failing: bool = False
    ) -> CrawlStats:
        """Finish the crawl: apply or hold the deferred visits, mark duplicates, and return stats.

        `unlinked_urls` are stored pages that were fetched although nothing links to them, and they
        count as removals. If `is_seed_failing`, even a small removal is held.
        """
        self.flush_visits()
        with self._store.open_transaction():
            deferred_visits, failed_visits, refusal_reasons = self._classify_pending_visits(
                unlinked_urls
            )
            previous_page_count = sum(page.is_searchable for page in self.stored_pages.values())
            hold = removals.RemovalHold()
            if self._accepted_removals != removals.AcceptedRemovals.ALL:
                stored_failures = [
                    visit for visit in failed_visits if self._was_searchable(visit.url)
                ]
                losses = self._find_losses(deferred_visits)
                if self._accepted_removals == removals.AcceptedRemovals.HELD:
                    losses = [visit for visit in losses if not visit.state.held_crawls]
                hold = removals.compute_hold(
                    losses, stored_failures, home_url, previous_page_count, is_seed_failing
                )
            for visit in deferred_visits:
                self._apply_or_hold(self._visits.get(visit.url, pending=True) or visit, hold)
            refusal_reasons += [
                visit.reason
                for visit in deferred_visits
                if visit.state.is_refusal
                and visit.url not in hold.urls
                and self._was_searchable(visit.url)
            ]
            # A maintenance notice that the whole site redirects to is not the new home page.
            if (
                home_url not in self.stored_pages
                and hold.top_reason == removals.compute_redirect_signature(home_url)
            ):
                self._pages.mark_removed(home_url, "the notice that the site redirects to")
                self._visits.update_pending_outcome(
                    home_url, Outcome.SKIPPED, "a notice in place of the site"
                )
            else:
                self._store.sites.set_home(self._site.url, home_url)
            self._log_duplicates(mark_duplicates(self._store, self._site.url))
            self._visits.commit_pending()
            self._store.crawls.mark_completed(self._site.url)
            self._pages.remove_unvisited_responses()
            is_all_checked = not hold.urls and not any(
                visit.url in self.stored_pages for visit in failed_visits
            )
            if is_all_checked and not self._site.has_credentials:
                self._store.sites.set_used_credentials(self._site.url, False)
        transient_reasons = [visit.reason for visit in failed_visits if visit.state.is_transient]
        page_count = self._store.crawls.count_pages(self._site.url)
        unauthorized_count = sum(
            visit.state.obstacle == Obstacle.CREDENTIALS for visit in failed_visits
        )
        return CrawlStats(
            previous_page_count,
            page_count,
            refusal_reasons,
            transient_reasons,
            unauthorized_count,
            hold,
        )

    def _classify_pending_visits(
        self, unlinked_urls: set[str]
    ) -> tuple[list[Visit], list[Visit], list[str]]:
        """Return the deferred visits, the failed visits, and the reasons of applied refusals.

        The deferred visits are returned without their `reading`. Pages in `unlinked_urls` become
        removals, and the pending visits of URLs that this crawl has not seen are deleted.
        """
        deferred_visits, failed_visits, refusal_reasons = [], [], []
        for visit in self._visits.iter_pending():
            if visit.url not in self.seen_urls:
                self._visits.delete_visit(visit.url, pending=True)  # left by an interrupted crawl
                continue
            if visit.url in unlinked_urls and visit.state.has_page:
                visit = replace(visit, outcome=Outcome.REMOVED, reason="no longer linked")
                self._visits.put_pending(visit)
            if visit.outcome == Outcome.FAILED:
                failed_visits.append(visit)
            elif _is_deferred(visit):
                deferred_visits.append(replace(self._copy_hold_history(visit), reading=None))
            elif visit.state.is_refusal and self._was_searchable(visit.url):
                refusal_reasons.append(visit.reason)
        return deferred_visits, failed_visits, refusal_reasons

    def _copy_hold_history(self, visit: Visit) -> Visit:
        """Return `visit` with the `held_since` and `held_crawls` of the last completed crawl."""
        last_visit = self._visits.get(visit.url, pending=False)
        held_since, held_crawls = (
            (last_visit.state.held_since, last_visit.state.held_crawls) if last_visit else (0, 0)
        )
        return replace(
            visit, state=replace(visit.state, held_since=held_since, held_crawls=held_crawls)
        )

    def _find_losses(self, deferred_visits: list[Visit]) -> list[Visit]:
        """Return the `deferred_visits` of searchable pages, except those that have only moved."""
        urls, current_pages = {visit.url for visit in deferred_visits}, self._pages.get_summaries()
        retained_digests = {page.digest for url, page in current_pages.items() if url not in urls}
        redirect_counts = Counter(visit.state.redirect for visit in deferred_visits)

        def has_moved(visit: Visit) -> bool:
            target = visit.state.redirect
            return self.stored_pages[visit.url].digest in retained_digests or (
                target in current_pages and redirect_counts[target] == 1
            )

        return [
            visit
            for visit in deferred_visits
            if self._was_searchable(visit.url) and not has_moved(visit)
        ]

    def _apply_or_hold(self, visit: Visit, hold: removals.RemovalHold) -> None:
        """Apply the deferred `visit`, or record it as HELD if its URL is in `hold`."""
        if visit.url not in hold.urls:
            self._visits.put_pending(self._apply_visit(visit))
            return
        last_visit = self._visits.get(visit.url, pending=False) or visit
        state = FetchState(
            links=last_visit.state.links,
            canonical=last_visit.state.canonical,
            is_listed=last_visit.state.is_listed,
            held_since=last_visit.state.held_since or time.time(),
            held_crawls=last_visit.state.held_crawls + 1,
        )
        reason = visit.reason or f"replaced by {visit.state.signature}"
        self._visits.put_pending(Visit(visit.url, Outcome.HELD, reason, state))

    def _apply_patterns(self, visit: Visit, patterns: UrlPatterns) -> Visit:
        """Return `visit` as a refusal if the current `patterns` reject its page.

        The owner may have changed them since this crawl started.
        """
        if not (visit.state.has_page or visit.url in self.stored_pages):
            return visit
        # Only the home page is fetched although the crawl's own patterns reject it.
        is_home = visit.state.has_page and bool(
            self._initial_patterns.get_rejection_reason(visit.url)
        )
        if reason := patterns.get_page_rejection_reason(visit.url, is_home):
            return self.build_pageless_visit(visit.url, reason, FetchState(is_refusal=True))
        return visit

    def _apply_visit(self, visit: Visit) -> Visit:
        """Apply `visit` to the stored pages, and return the form of it to write to the log."""
        if visit.reading:
            self._pages.put_response(visit.url, visit.reading)
        if visit.outcome == Outcome.ADDED:
            self._pages.restore_page(visit.url)
        elif visit.outcome == Outcome.REMOVED:
            self._pages.mark_removed(visit.url, visit.reason)
            if not self._was_searchable(visit.url):
                visit = replace(visit, outcome=Outcome.SKIPPED)
        if visit.reason == NOINDEX:  # it may come from a header, which a 304 need not repeat
            self._pages.clear_validators(visit.url)
        if not visit.state.has_response:
            self._pages.remove_response(visit.url)
        return replace(visit, reading=None)

    def _log_duplicates(self, duplicates: dict[str, str]) -> None:
        """Amend the logged outcome of each page that is in `duplicates`, or no longer is one."""
        for url, original in duplicates.items():
            outcome = Outcome.REMOVED if self._was_searchable(url) else Outcome.SKIPPED
            self._visits.update_pending_outcome(url, outcome, f"duplicate of {original}")
        for url, page in self._pages.get_summaries().items():
            if page.is_searchable and url in self.stored_pages and not self._was_searchable(url):
                self._visits.update_pending_outcome(url, Outcome.ADDED, "")

    def _was_searchable(self, url: str) -> bool:
        """Return whether `url` was in the search results at the start of the crawl."""
        return url in self.stored_pages and self.stored_pages[url].is_searchable


def _is_deferred(visit: Visit) -> bool:
    """Return whether `visit` may be due to an outage, and so waits for the end of the crawl."""
    if visit.outcome == Outcome.REMOVED:
        # A refusal with a signature may be a site-wide notice that is marked `noindex`.
        return not visit.state.is_refusal or bool(visit.state.signature)
    return (
        visit.outcome == Outcome.CHANGED
        and visit.reading is not None
        and bool(visit.state.signature)
    )
