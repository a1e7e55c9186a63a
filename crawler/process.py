"""The crawler process. It reads a job from standard input and writes events as JSON lines."""

import asyncio
import gc
import logging
import sys
from pathlib import Path

import msgspec

from crawler.launch import CrawlEvent, CrawlJob, EventCallback
from crawler.parent_watch import exit_with_parent
from indexer.extract.pool import ReaderPool
from indexer.store.pages import PageStore
from indexer.util.errors import FormicaryError


async def run_job(job: CrawlJob, pool: ReaderPool, on_event: EventCallback) -> None:
    """Crawl the sites of `job`, or parse their stored responses again if it is offline."""
    async with pool:
        # Scrapy is imported after `pool` has started its workers, so that both load in parallel.
        from crawler.recrawl.reparse import reparse_sites
        from crawler.spider import crawl_sites

        with PageStore(Path(job.store)) as store:
            await (reparse_sites if job.offline else crawl_sites)(job, store, pool, on_event)


def main() -> None:
    job = msgspec.json.decode(sys.stdin.buffer.readline(), type=CrawlJob)
    exit_with_parent()
    event_stream, sys.stdout = sys.stdout.buffer, sys.stderr  # a user's middleware may print

    def send_event(event: CrawlEvent) -> None:
        event_stream.write(msgspec.json.encode(event) + b"\n")
        event_stream.flush()

    sys.path += job.import_paths
    if not job.scrapy.get("LOG_FILE"):
        logging.disable()  # the page store records each URL's errors
    gc.set_threshold(50_000)
    try:
        asyncio.run(run_job(job, ReaderPool(), send_event))
    except FormicaryError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
