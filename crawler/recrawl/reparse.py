"""Parses stored responses again after a change of selectors or extractor, without requests."""

import asyncio
from functools import partial

from crawler.launch import CrawlEvent, CrawlJob, EventCallback
from crawler.locks import create_site_lock, hold_lock_async
from crawler.recrawl.duplicates import mark_duplicates
from crawler.recrawl.parsing import ParsedResponse, parse_response
from crawler.settings import Site
from indexer.extract.pool import ReaderPool
from indexer.store.pages import PageStore
from indexer.store.site_state import CrawlProgress

_BATCH_SIZE = 32
_NO_PAGE_REASON = "its stored response gives no page"


async def reparse_sites(
    job: CrawlJob, store: PageStore, pool: ReaderPool, on_event: EventCallback
) -> None:
    """Reparse the stored responses of each site of `job`, while holding that site's lock."""
    for site in job.sites:
        waiting_event = CrawlEvent(CrawlProgress(site.url, 0, 0), is_waiting=True)
        async with hold_lock_async(
            create_site_lock(store, site.url), partial(on_event, waiting_event)
        ):
            await _reparse_site(site, store, pool, on_event)


async def _reparse_site(
    site: Site, store: PageStore, pool: ReaderPool, on_event: EventCallback
) -> None:
    """Reparse the responses of `site` whose extraction key is outdated, and update its pages."""
    pages = store.get_site_pages(site.url)
    urls, withdrawal_reasons = (
        pages.list_stale_extractions(site.extraction_key),
        pages.get_removal_reasons(),
    )

    if site.path:  # Only a directory's HTML bodies are stored. Its next crawl parses the rest.
        urls = [url for url in urls if (response := pages.get_response(url)) and response.body]

    async def parse_stored_response(url: str) -> ParsedResponse:
        response = pages.get_response(url)
        assert response
        return await parse_response(url, response, site, pool)

    for start in range(0, len(urls), _BATCH_SIZE):
        on_event(CrawlEvent(CrawlProgress(site.url, start, len(urls) - start)))
        batch = urls[start : start + _BATCH_SIZE]
        results = await asyncio.gather(*map(parse_stored_response, batch))
        with store.open_transaction():
            for url, parsed in zip(batch, results, strict=True):
                if parsed.reading and not parsed.is_transient:
                    pages.put_response(url, parsed.reading)
                if not parsed.reason and withdrawal_reasons.get(url) == _NO_PAGE_REASON:
                    pages.restore_page(url)
                elif parsed.reason and not parsed.is_transient:
                    pages.mark_removed(url, _NO_PAGE_REASON)
            if start + _BATCH_SIZE >= len(urls):
                mark_duplicates(store, site.url)
