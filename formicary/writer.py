"""The operations that write to a data directory."""

import logging
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import msgspec

from crawler import launch, site_list
from crawler.launch import CrawlEvent, CrawlJob
from crawler.locks import create_site_lock, hold_lock, try_acquire_lock
from crawler.settings import Site
from formicary.config import Config
from formicary.data_directory import DataDirectory
from formicary.publisher import InterimPublisher, Publisher
from indexer.extract.records.columns import Columns, escape_surrogates
from indexer.index.publish_mode import PublishMode
from indexer.records.importing import Added, RecordImporter
from indexer.store.database import check_store_file
from indexer.store.pages import PageStore
from indexer.store.site_state import CrawlReport
from indexer.util.errors import FormicaryError
from indexer.util.progress import ProgressCallback

log = logging.getLogger("formicary")


class Writer:
    """Performs each write to the page store, and then updates the index to match."""

    def __init__(
        self,
        data_directory: DataDirectory,
        config: Config | None,
        config_file: Path | None,
        progress: ProgressCallback,
    ) -> None:
        self._data_directory, self._config, self._config_file = data_directory, config, config_file
        self._progress, self._publisher = progress, Publisher(data_directory, config, progress)
        self._configured_sites = config.sites if config else None
        self._is_read_only = bool(config and config.index.fields)

    def add_records(
        self, records: Iterable[Mapping[str, Any]], columns: Mapping[str, str]
    ) -> Added:
        """Store `records` in one transaction and index them. `columns` maps roles to fields."""
        with self._open_store_for_update() as store, store.open_transaction():
            importer = RecordImporter(store.records, self._progress)
            importer.add_items(map(dict, records), Columns(columns))
        return importer.added

    def add_files(
        self,
        paths: Iterable[Path],
        encoding: str,
        columns: Mapping[str, str],
        *,
        replace: bool,
        prune: bool,
    ) -> Added:
        """Store the records in the files at `paths` in one transaction, and index them."""
        with self._open_store_for_update() as store, store.open_transaction():
            importer = RecordImporter(store.records, self._progress)
            for path in paths:
                importer.add_file(path, encoding, columns, replace_existing=replace, prune=prune)
        return importer.added

    def crawl_sites(
        self,
        urls: Sequence[str],
        *,
        accept_removals: bool = False,
        scheduled: bool = False,
        on_report: Callable[[CrawlReport], None] | None = None,
    ) -> list[CrawlReport]:
        """Crawl the sites at `urls`, or all sites, and return their reports.

        Pages are indexed periodically during the crawl. A new URL is stored as a site, unless the
        crawl finds that it does not exist.
        """
        requested_at = time.time()
        with self._open_store_for_update(exclusive=False) as store:
            stored_rows = store.sites.get_rows()
            with store.open_transaction():
                sites = site_list.select_sites(store, self._configured_sites, urls)
            interim = InterimPublisher(self._publisher, store)

            def handle_event(event: CrawlEvent) -> None:
                self._report_progress(event, "Crawling")
                if event.report and on_report:
                    on_report(event.report)
                interim.handle_event(event)

            # If some sites have reported an error, accept only their removals: the owner has not
            # seen those of the other sites.
            candidate_urls = [site.url for site in sites if accept_removals]
            accepted_urls = [
                url for url in candidate_urls if store.crawls.get_report(url).error
            ] or candidate_urls
            job = self._build_job(
                sites, scheduled=scheduled, asked_at=requested_at, accepting_removals=accepted_urls
            )
            events = launch.launch_job(job, handle_event) if sites else {}
            for url, event in events.items():
                if event.is_absent and url not in stored_rows and not store.crawls.count_pages(url):
                    store.sites.clear_site(url)
            last_events = (events[site.url] for site in sites if site.url in events)
            return [event.report for event in last_events if event.report]

    def remove_site(self, url_or_path: str) -> None:
        """Stop the crawl of the site at `url_or_path`, delete the site, and purge the index."""
        url_or_path = site_list.parse_site(url_or_path).url
        with self._open_store_for_update(exclusive=False, mode=PublishMode.PURGE) as store:
            url = site_list.find_matching_seed(url_or_path, store.sites.get_rows()) or url_or_path
            site_list.check_removable(store, url)
            store.crawls.request_removal(url)
            self._data_directory.request_index_update()
            waiting_message = f"Waiting for the crawl of {url} to stop"
            with hold_lock(
                create_site_lock(store, url), lambda: self._progress(waiting_message, 0, None)
            ):
                store.sites.clear_site(url)

    def remove_records(self, ids: Iterable[str]) -> None:
        """Delete the records with `ids` in one transaction, and purge them from the index."""
        with self._open_store_for_update(exclusive=False, mode=PublishMode.PURGE) as store:
            with store.open_transaction():
                store.records.delete_records(map(escape_surrogates, ids))
            self._data_directory.request_index_update()

    def rebuild_index(self) -> None:
        """Reparse the stored responses whose extraction key is outdated, and rebuild the index."""
        with self._open_store_for_update(exclusive=False, mode=PublishMode.REBUILD) as store:
            rows, configured_sites = store.sites.get_rows(), self._configured_sites or []
            stored_sites = site_list.load_all_sites(store, configured_sites)
            unconfigured_sites = [
                stored_sites[url] for url, row in rows.items() if not row.configured
            ]
            sites = [*configured_sites, *unconfigured_sites]
            for site in sites:
                if count := store.get_site_pages(site.url).count_without_response():
                    log.warning(
                        f"{count:,} pages of {site.url} are from an older Formicary, which kept no "
                        "responses. `keep` and `drop` apply to them from the next crawl."
                    )
            if stale_sites := [
                site
                for site in sites
                if store.get_site_pages(site.url).list_stale_extractions(site.extraction_key)
            ]:
                launch.launch_job(
                    self._build_job(stale_sites, offline=True),
                    lambda event: self._report_progress(event, "Reading"),
                )

    def index_pending_changes(self, wait: bool) -> None:
        """Apply the config and index the pending changes.

        If another writer holds the index lock, wait for it if `wait`, or else do nothing.
        """
        check_store_file(self._data_directory.store_path)
        if self._is_read_only or not self._data_directory.store_path.exists():
            return
        self._data_directory.create_directories()
        if not wait:
            if not try_acquire_lock(lock := self._publisher.lock):
                return
            lock.release()
        with self._open_store_for_update():
            pass

    def _build_job(self, sites: list[Site], **options: Any) -> CrawlJob:
        """Return a crawl job for `sites` with the config's Scrapy settings and the given fields."""
        job = CrawlJob(str(self._data_directory.store_path), sites, **options)
        if not (self._config and self._config.scrapy):
            return job
        # A user's middleware may be in the config file's directory, or on this process's path.
        paths = [str(self._config_file.parent), *sys.path] if self._config_file else sys.path
        return msgspec.structs.replace(job, scrapy=self._config.scrapy, import_paths=paths)

    def _report_progress(self, event: CrawlEvent, action: str) -> None:
        """Pass `event` to the progress callback, with `action` as the start of the stage's name."""
        progress = event.progress
        if event.is_waiting:
            self._progress(f"Waiting for another crawl of {progress.site} to finish", 0, None)
        else:
            self._progress(
                f"{action} {progress.site}", progress.visited, progress.visited + progress.queued
            )

    @contextmanager
    def _open_store_for_update(
        self, exclusive: bool = True, mode: PublishMode = PublishMode.UPDATE
    ) -> Iterator[PageStore]:
        """Yield the page store, synchronized with the config, and update the index afterward.

        If `exclusive`, the index lock is held throughout. Otherwise it is held only for the final
        update, so that other writers can publish during a long operation.
        """
        if self._is_read_only:
            raise FormicaryError("The index is read-only, because the config gives its `fields`.")
        self._data_directory.create_directories()
        with (
            PageStore(self._data_directory.store_path) as store,
            self._data_directory.mark_unindexed_changes(),
            ExitStack() as exit_stack,
        ):
            if exclusive:
                exit_stack.enter_context(self._publisher.acquire_lock())
            if self._configured_sites is not None and site_list.needs_sync(
                store, self._configured_sites
            ):
                site_list.sync_sites(store, self._configured_sites)
                self._data_directory.request_index_update()
            yield store
            if not exclusive:
                exit_stack.enter_context(self._publisher.acquire_lock())
            self._publisher.publish(store, mode)
