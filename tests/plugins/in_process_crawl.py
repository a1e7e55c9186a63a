"""Runs crawls in a thread of the test process, which saves a second of start-up for each crawl.

Scrapy, the HTTP connections and the page store are the real ones. A test of the process boundary
itself, or of the parsers' time and memory limits, requests the `crawler_subprocess` fixture.
"""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from queue import SimpleQueue

import pytest

from crawler import launch
from crawler.process import run_job
from indexer.extract import registry
from indexer.extract.document import UnreadableError
from indexer.util.errors import FormicaryError

run_in_subprocess = launch.launch_job


class InProcessReaderPool(nullcontext):
    async def extract_document(self, source, timeout):
        try:
            return registry.extract_document(source)
        except (UnreadableError, FormicaryError) as error:
            # The traceback holds a Resiliparse tree, which only this thread may free.
            message, error_type = str(error), type(error)
        raise error_type(message)


def run_in_thread(job, on_event=lambda event: None):
    """Replaces `launch_job`. As there, `on_event` is called in the caller's thread."""
    events, last_events = SimpleQueue(), {}

    def run_event_loop():
        try:
            asyncio.run(run_job(job, InProcessReaderPool(), events.put))
        finally:
            events.put(None)

    with ThreadPoolExecutor(1) as executor:
        future = executor.submit(run_event_loop)
        for event in iter(events.get, None):
            last_events[event.progress.site] = event
            on_event(event)
        future.result()
    return last_events


@pytest.fixture(scope="session", autouse=True)
def in_process_crawl():
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(launch, "launch_job", run_in_thread)
        yield


@pytest.fixture
def crawler_subprocess(monkeypatch):
    monkeypatch.setattr(launch, "launch_job", run_in_subprocess)
