"""Supervises one site's crawl: saves and reports progress, handles stops, and schedules retries."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Protocol

from crawler.credential_checksum import compute_checksum
from crawler.errors import PauseError, SiteNotFoundError, StoppedError
from crawler.launch import CrawlEvent, CrawlJob, EventCallback
from crawler.recrawl.journal import Journal
from crawler.recrawl.removals import AcceptedRemovals
from crawler.recrawl.summary import CrawlSummary, summarize_failure
from crawler.settings import Site
from indexer.store.pages import PageStore
from indexer.store.site_state import CrawlProgress
from indexer.util.errors import FormicaryError

SAVE_INTERVAL_SECONDS = 0.2
FIRST_RETRY_SECONDS = 120
RETRY_MULTIPLIER = 4
MAX_RETRY_SECONDS = 7 * 86_400

_SUSPENSION_NOTE = (
    "To avoid locking the account, scheduled crawls are suspended until the credentials change or "
    "you ask for a crawl."
)


class Crawl(Protocol):
    """A crawl of a web site or of a directory."""

    @property
    def queue_size(self) -> int: ...

    async def crawl_pages(self) -> CrawlSummary: ...


@dataclass(frozen=True)
class Supervisor:
    """Runs the crawl of `site` for `job`, and keeps `store` and `on_event` informed."""

    job: CrawlJob
    site: Site
    store: PageStore
    on_event: EventCallback

    async def run_crawl(
        self, create_crawl: Callable[[Journal], Crawl], on_tick: Callable[[], None] = lambda: None
    ) -> None:
        """Run the crawl that `create_crawl` returns, and store its result and any retry time.

        `on_tick` is called every SAVE_INTERVAL_SECONDS while the crawl runs.
        """
        crawls, url = self.store.crawls, self.site.url
        is_manual = not self.job.scheduled or crawls.is_recrawl_requested(url)
        accepted = (
            AcceptedRemovals.HELD if crawls.has_accepted_removals(url) else AcceptedRemovals.NONE
        )
        accepted = AcceptedRemovals.ALL if url in self.job.accepting_removals else accepted
        journal = Journal(self.store, self.site, is_manual, accepted)
        with self.store.open_transaction():
            is_stopped = crawls.is_stopped_since(url, self.job.asked_at)
            crawls.record_start(url)
            if self.site.has_credentials:  # A crawl without them may have reset this flag.
                self.store.sites.set_used_credentials(url, True)
            if is_stopped:
                crawls.request_stop(url)
        crawl_error: FormicaryError | None = None
        try:
            summary = await self._watch_crawl(create_crawl(journal), journal, on_tick)
        except FormicaryError as error:
            crawl_error, summary = error, summarize_failure(self.site, error)
        journal.flush_visits()
        failure_count = crawls.get_failure_count(url) + 1 if summary.should_retry else 0
        pause = crawl_error.seconds if isinstance(crawl_error, PauseError) else 0
        retry_delay = max(
            pause, min(_compute_retry_delay(failure_count), self.site.recrawl_seconds or inf)
        )
        retry_at = time.time() + retry_delay if failure_count else None
        if summary.are_credentials_rejected:
            notes = (*summary.notes, _SUSPENSION_NOTE)
            crawls.record_finish(
                url, summary.error, notes, rejected_checksum=compute_checksum(self.site)
            )
        else:
            crawls.record_finish(url, summary.error, summary.notes, retry_at, failure_count)
        progress = CrawlProgress(url, journal.visit_count, 0)
        self.on_event(
            CrawlEvent(
                progress, False, crawls.get_report(url), isinstance(crawl_error, SiteNotFoundError)
            )
        )

    async def _watch_crawl(
        self, crawl: Crawl, journal: Journal, on_tick: Callable[[], None]
    ) -> CrawlSummary:
        """Run `crawl`, saving `journal` periodically. Raise StoppedError on a stop request."""
        task = asyncio.create_task(crawl.crawl_pages())
        try:
            while not task.done():
                if self.store.crawls.is_stop_requested(self.site.url):
                    raise StoppedError
                on_tick()
                await asyncio.wait([task], timeout=SAVE_INTERVAL_SECONDS)
                journal.flush_visits()
                progress = CrawlProgress(self.site.url, journal.visit_count, crawl.queue_size)
                self.store.crawls.record_progress(progress)
                self.on_event(CrawlEvent(progress))
            return task.result()
        finally:
            task.cancel()
            await asyncio.wait([task])


def _compute_retry_delay(failure_count: int) -> float:
    """Return the exponential backoff in seconds after `failure_count` consecutive failed crawls."""
    delay: float = FIRST_RETRY_SECONDS * RETRY_MULTIPLIER ** (failure_count - 1)
    return min(delay, MAX_RETRY_SECONDS)
