"""Crawls sites into the page store, in a child process. The caller updates the index."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from crawler.locks import record_interrupted_crawls
from crawler.settings import Site
from indexer.store.pages import PageStore
from indexer.store.site_state import CrawlProgress, CrawlReport
from indexer.util.errors import FormicaryError


class CrawlJob(msgspec.Struct, frozen=True):
    """The input of the crawler process.

    store:              the path of the page store.
    sites:              the sites to crawl.
    scheduled:          whether the scheduler started the job. If so, recently checked URLs may be
                        skipped.
    accepting_removals: the URLs of the sites whose mass removals are applied instead of held.
    asked_at:           the Unix time of the request. Any later stop request applies to this job,
                        even if its crawl has not yet started.
    offline:            parse the stored responses again instead of crawling.
    scrapy:             the user's Scrapy settings.
    import_paths:       directories to add to `sys.path`, for the classes that `scrapy` names.
    """

    store: str
    sites: list[Site]
    scheduled: bool = False
    accepting_removals: list[str] = []
    asked_at: float = msgspec.field(default_factory=time.time)
    offline: bool = False
    scrapy: dict[str, Any] = {}
    import_paths: list[str] = []


class CrawlEvent(msgspec.Struct, frozen=True):
    """A progress message from the crawler process about one site.

    is_waiting: whether the crawl is blocked on the site's lock.
    report:     the final report, in the last event of a crawl.
    is_absent:  whether the site turned out not to exist.
    """

    progress: CrawlProgress
    is_waiting: bool = False
    report: CrawlReport | None = None
    is_absent: bool = False


type EventCallback = Callable[[CrawlEvent], None]


def launch_job(
    job: CrawlJob, on_event: EventCallback = lambda event: None
) -> dict[str, CrawlEvent]:
    """Run `job` in a child process, calling `on_event` with each event as it arrives.

    Return the last event of each site, by its URL. After a crawl, that event has the site's report.
    Raise FormicaryError if the child process fails.
    """
    last_events: dict[str, CrawlEvent] = {}
    with (
        tempfile.TemporaryFile() as stderr_file,
        subprocess.Popen(
            # -P prevents importing a `crawler` package from the working directory.
            [sys.executable, "-P", "-m", "crawler.process"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr_file,
            start_new_session=True,  # The parent handles SIGINT.
        ) as child,
    ):
        assert child.stdin and child.stdout
        try:
            child.stdin.write(msgspec.json.encode(job) + b"\n")
            child.stdin.flush()
            for line in child.stdout:
                event = msgspec.json.decode(line, type=CrawlEvent)
                last_events[event.progress.site] = event
                on_event(event)
            child.wait()
        finally:
            child.kill()
            child.wait()
            with PageStore(Path(job.store)) as store:
                record_interrupted_crawls(store)
        if child.returncode:
            stderr_file.seek(0)
            stderr_text = stderr_file.read().decode(errors="replace").strip()
            last_line = stderr_text.rpartition("\n")[2] or f"exit status {child.returncode}"
            is_user_error = child.returncode == 1 and "Traceback" not in stderr_text
            message = last_line if is_user_error else f"The crawler failed: {last_line}"
            raise FormicaryError(message) from ChildProcessError(stderr_text)
    return last_events
