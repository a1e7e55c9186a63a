"""Bring the index up to date with the page store, one process at a time."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from filelock import FileLock

from crawler.launch import CrawlEvent
from crawler.locks import hold_lock, record_interrupted_crawls
from formicary.config import Config
from formicary.data_directory import DataDirectory
from indexer.index.publish_mode import PublishMode
from indexer.store.pages import PageStore
from indexer.store.site_state import RETENTION_DAYS
from indexer.util.progress import ProgressCallback

log = logging.getLogger("formicary")

# During a crawl, a small backlog is published as often as the time share allows, and a larger one
# at the maximum interval.
_MAX_SMALL_BACKLOG = 300
_MIN_INTERVAL_SECONDS = 3
_MAX_INTERVAL_SECONDS = 30
_MAX_TIME_SHARE = 0.1


@dataclass(frozen=True)
class Publisher:
    """Updates and publishes the index of a data directory."""

    data_directory: DataDirectory
    config: Config | None
    progress: ProgressCallback

    @property
    def lock(self) -> FileLock:
        return FileLock(self.data_directory.path / "writer.lock", mode=0o600)

    @contextmanager
    def acquire_lock(self) -> Iterator[None]:
        """Hold the writer lock, which `publish` requires, after waiting for any other holder."""
        with hold_lock(
            self.lock, lambda: self.progress("Waiting for another update to finish", 0, None)
        ):
            yield

    def publish(self, store: PageStore, mode: PublishMode = PublishMode.UPDATE) -> None:
        """Derive site structure, index `store`, and delete its expired pages.

        Any `mode` but UPDATE also vacuums `store`.
        """
        # This is slow to import, and a crawl should start without waiting for it.
        from indexer.structure.derive import update_structures

        abandoned_markers = self.data_directory.find_abandoned_markers()
        record_interrupted_crawls(store)
        update_structures(store, self.progress, force=mode is PublishMode.REBUILD)
        with store.open_snapshot():  # Crawls may be writing concurrently.
            self._update_index(store, mode)
        for site, pages in store.sites.delete_expired().items():
            log.warning(f"Deleted {pages:,} pages of {site} that left {RETENTION_DAYS} days ago.")
        for marker in abandoned_markers:
            self.data_directory.remove_marker(marker)
        if mode is not PublishMode.UPDATE:
            self.progress("Compacting the page store", 0, None)
            store.compact_file()

    def _update_index(self, store: PageStore, mode: PublishMode) -> None:
        config, directory = self.config, self.data_directory.index_directory
        if config and config.index.engine == "opensearch":
            from indexer.opensearch.sync import (
                sync_opensearch_index,  # requires the opensearch extra
            )

            sync_opensearch_index(
                store, directory, config.index, self.progress, mode is PublishMode.REBUILD
            )
        else:
            from indexer.index.build import build_draft
            from search.topics.build import find_topics

            options = config.build_options if config else None
            if draft := build_draft(store, directory, options, self.progress, mode):
                draft.publish(find_topics(draft.index, draft.previous_index, self.progress))


class InterimPublisher:
    """Makes a long crawl's pages searchable as they arrive."""

    def __init__(self, publisher: Publisher, store: PageStore) -> None:
        self._publisher, self._store = publisher, store
        self._work_by_site: dict[str, int] = {}
        self._published_work = 0
        self._published_at, self._publish_seconds = time.monotonic(), 0.0

    def handle_event(self, event: CrawlEvent) -> None:
        """Record the crawl progress in `event`, and publish if enough time has elapsed."""
        # A crawl's start and end count as work, because they can remove pages without a visit.
        self._work_by_site[event.progress.site] = 1 + event.progress.visited + bool(event.report)
        backlog = sum(self._work_by_site.values()) - self._published_work
        interval = _MAX_INTERVAL_SECONDS
        if backlog <= _MAX_SMALL_BACKLOG:
            interval = min(
                interval, int(_MIN_INTERVAL_SECONDS + self._publish_seconds / _MAX_TIME_SHARE)
            )
        if backlog and (started := time.monotonic()) - self._published_at >= interval:
            with self._publisher.acquire_lock():
                self._publisher.publish(self._store)
            self._published_work += backlog
            self._published_at = time.monotonic()
            self._publish_seconds = self._published_at - started
