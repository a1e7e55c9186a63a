"""Runs the crawls of a job concurrently. Each web site gets its own Scrapy crawler and spider."""

import asyncio
from collections.abc import AsyncIterator
from functools import cached_property
from typing import Any

from scrapy import Spider
from scrapy.crawler import AsyncCrawlerRunner
from scrapy.utils.log import configure_logging

from crawler.directory_crawl import DirectoryCrawl
from crawler.fetch.client import SiteClient
from crawler.launch import CrawlEvent, CrawlJob, EventCallback
from crawler.locks import create_site_lock, hold_lock_async
from crawler.middlewares.throttle import ThrottleMiddleware
from crawler.scrapy_settings import build_scrapy_settings
from crawler.settings import Site
from crawler.site_crawl import SiteCrawl
from crawler.supervision import Supervisor
from indexer.extract.pool import ReaderPool
from indexer.store.pages import PageStore
from indexer.store.site_state import CrawlProgress
from indexer.util.errors import FormicaryError
from indexer.util.urls import get_url_host


async def crawl_sites(
    job: CrawlJob, store: PageStore, pool: ReaderPool, on_event: EventCallback
) -> None:
    """Crawl the sites of `job` into `store`, parse in `pool`, and pass progress to `on_event`."""
    runner = AsyncCrawlerRunner(build_scrapy_settings(job.scrapy))
    if runner.settings["LOG_FILE"]:
        configure_logging(runner.settings)

    async def crawl_site(site: Site) -> None:
        supervisor = Supervisor(job, site, store, on_event)
        waiting_event = CrawlEvent(CrawlProgress(site.url, 0, 0), True)
        async with hold_lock_async(
            create_site_lock(store, site.url), lambda: on_event(waiting_event)
        ):
            # The previous holder of the lock may have removed the site.
            if (row := store.sites.get_rows().get(site.url)) is None or row.left_at is not None:
                return
            if site.path:
                await supervisor.run_crawl(
                    lambda journal: DirectoryCrawl(pool, site, journal, store.path.parent)
                )
                return
            crawler = runner.create_crawler(SiteSpider)
            try:
                await runner.crawl(crawler, supervisor, pool)
            except Exception as cause:  # raised while a user's component is loaded
                raise FormicaryError(f"Cannot use the `scrapy` settings: {cause!r}.") from cause
            assert isinstance(crawler.spider, SiteSpider)
            if crawler.spider.exception:
                raise crawler.spider.exception

    # An exception in one site's crawl must not cancel the other crawls.
    for exception in await asyncio.gather(*map(crawl_site, job.sites), return_exceptions=True):
        if exception:
            raise exception


class SiteSpider(Spider):
    """Runs one site's crawl. `exception` keeps an unexpected error, which Scrapy only logs."""

    name = "site"
    exception: Exception | None = None

    def __init__(self, supervisor: Supervisor, pool: ReaderPool) -> None:
        super().__init__()
        self._supervisor, self._pool = supervisor, pool

    @cached_property
    def client(self) -> SiteClient:
        """The client that the crawl and its middlewares share."""
        return SiteClient(self.crawler, self._supervisor.site)

    async def start(self) -> AsyncIterator[Any]:
        # The crawl awaits its own downloads, so it yields no request to Scrapy's scheduler.
        try:
            await self._supervisor.run_crawl(
                lambda journal: SiteCrawl(self.client, self._pool, journal),
                self._update_server_crawl_count,
            )
        except Exception as error:
            self.exception = error
        return
        yield

    def _update_server_crawl_count(self) -> None:
        """Tell the throttle how many running crawls share the delay of this site's server."""
        if middleware := self.crawler.get_downloader_middleware(ThrottleMiddleware):
            hosts = [
                get_url_host(url) for url in self._supervisor.store.crawls.list_running_sites()
            ]
            middleware.throttle.server_crawl_count = hosts.count(get_url_host(self.client.site.url))
