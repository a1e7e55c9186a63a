"""Crawls a directory. Each file has a URL, and its size and timestamps serve as its ETag."""

import asyncio
import os
import time
from collections import deque
from pathlib import Path

from msgspec.structs import replace

from crawler.discovery.frontier import OVER_MAX_PAGES
from crawler.discovery.scope import UrlPatterns
from crawler.errors import SiteNotFoundError
from crawler.recrawl.journal import Journal
from crawler.recrawl.parsing import NOINDEX, parse_response
from crawler.recrawl.summary import CrawlSummary, summarize_crawl
from crawler.settings import Site
from indexer.extract.media_types import (
    HTML,
    MEDIA_TYPE_BY_EXTENSION,
    MISSING_OFFICE_EXTRA_REASON,
    OFFICE_MEDIA_TYPES,
    has_office_extra,
)
from indexer.extract.pool import MAX_WORKERS, ReaderPool
from indexer.store.outcome import Outcome
from indexer.store.site_pages import StoredResponse, compute_content_digest
from indexer.store.visits import FetchState, Visit
from indexer.util.errors import FormicaryError
from indexer.util.file_urls import build_file_url, is_hidden_name, open_file_under_root

_FILES_PER_FLUSH = 200


class DirectoryCrawl:
    """One crawl of `site.path`. It skips `data_directory`, which holds the page store."""

    def __init__(
        self, pool: ReaderPool, site: Site, journal: Journal, data_directory: Path
    ) -> None:
        self._pool, self._site, self._journal = pool, site, journal
        self._root, self._data_directory = Path(site.path), data_directory.resolve()
        self._patterns, self._extraction_key = UrlPatterns(site), site.extraction_key
        self._files = deque[tuple[str, Path]]()
        self._skip_reasons: dict[str, str] = {}
        self._listing_errors: dict[str, OSError] = {}  # by the URL of the directory

    @property
    def queue_size(self) -> int:
        """The number of files that are still to be read."""
        return len(self._files)

    async def crawl_pages(self) -> CrawlSummary:
        """Read the new and changed files, commit the journal, and return the crawl's summary.

        Raise FormicaryError if the directory cannot be listed, or if it is empty although pages are
        stored, as happens when it is not mounted.
        """
        journal, home_url = self._journal, build_file_url(self._site.url, Path())
        await self._list_files()
        if error := self._listing_errors.get(home_url):
            is_absent = (
                isinstance(error, FileNotFoundError | NotADirectoryError)
                and not journal.stored_pages
            )
            mount_hint = " Is it mounted? Its pages are kept" * bool(journal.stored_pages)
            raise (SiteNotFoundError if is_absent else FormicaryError)(
                f"{error.strerror}.{mount_hint}"
            )
        if journal.stored_pages and not (
            self._files or self._skip_reasons or journal.accepts_removals
        ):
            raise FormicaryError(
                "it is empty. Is it mounted? Its pages are kept, unless "
                f"`formicary crawl --accept-removals {self._root}` removes them"
            )
        async with asyncio.TaskGroup() as task_group:
            for _ in range(2 * MAX_WORKERS):
                task_group.create_task(self._read_files())
        self._record_unvisited_urls()
        stats = journal.commit_crawl(home_url, set())
        home_visit = Visit(home_url, Outcome.SKIPPED, "it has no file of a type that can be read")
        return summarize_crawl(self._site, home_visit, stats, list(self._skip_reasons.values()))

    async def _list_files(self) -> None:
        """Queue the files breadth-first, so that `max_pages` cuts off the deepest ones."""
        directories = deque([Path()])
        while directories:
            directory = directories.popleft()
            try:
                entries = await asyncio.to_thread(_list_entries, self._root / directory)
            except OSError as error:
                self._listing_errors[
                    build_file_url(self._site.url, directory).rstrip("/") + "/"
                ] = error
                continue
            for name, is_directory in entries:
                path = directory / name
                if is_hidden_name(name):
                    continue
                if not is_directory:
                    self._enqueue_file(path)
                elif (self._root / path).resolve() != self._data_directory:
                    directories.append(path)

    def _enqueue_file(self, path: Path) -> None:
        """Queue the file at the relative `path`, or record the reason for skipping it."""
        url, media_type = (
            build_file_url(self._site.url, path),
            MEDIA_TYPE_BY_EXTENSION.get(path.suffix.lower()),
        )
        reason = (
            self._patterns.get_page_rejection_reason(url)
            if media_type
            else _describe_unsupported_file(path)
        )
        if not reason and media_type in OFFICE_MEDIA_TYPES and not has_office_extra():
            reason = MISSING_OFFICE_EXTRA_REASON
        if not reason and len(self._files) >= self._site.max_pages:
            reason = OVER_MAX_PAGES
        if reason:
            self._skip_reasons[url] = reason
        else:
            self._files.append((url, path))

    async def _read_files(self) -> None:
        """Visit queued files and record the visits in the journal, until the queue is empty."""
        while self._files:
            self._journal.record_visit(await self._visit_file(*self._files.popleft()))
            if not len(self._files) % _FILES_PER_FLUSH:
                await asyncio.sleep(0)  # yield to the event loop: unchanged files never await

    async def _visit_file(self, url: str, path: Path) -> Visit:
        """Return the visit of the file at `path`, which is parsed only if it may have changed."""
        journal, previous_visit = self._journal, self._journal.get_previous_visit(url)
        state = FetchState(self._extraction_key, time.time())
        try:
            with open_file_under_root(self._root, path) as file:
                file_status = os.fstat(file.fileno())
                state = replace(
                    state,
                    etag=f"{file_status.st_size}-{file_status.st_mtime_ns}-{file_status.st_ctime_ns}",
                )
                if state.etag == previous_visit.state.etag and journal.is_store_current(
                    previous_visit
                ):
                    return journal.build_unchanged_visit(previous_visit)
                if file_status.st_size > self._site.max_bytes:
                    return journal.build_pageless_visit(
                        url, f"larger than {self._site.max_bytes:,} bytes", state
                    )
                body = file.read(self._site.max_bytes)
        except OSError as error:
            return self._build_error_visit(url, error)
        media_type = MEDIA_TYPE_BY_EXTENSION[path.suffix.lower()]
        response = StoredResponse({"content-type": [media_type], "etag": [state.etag]}, body)
        parsed = await parse_response(url, response, self._site, self._pool)
        if parsed.is_transient:
            return journal.build_failed_visit(url, parsed.reason, state, is_transient=True)
        reading = parsed.reading
        # Other bodies are not stored: the file stays on disk, and selectors apply only to HTML.
        if reading and media_type != HTML:
            reading = replace(reading, response=replace(response, body=b""))
        state = replace(state, has_response=reading is not None, has_page=not parsed.reason)
        if parsed.reason or not parsed.displayed_page:
            state = replace(state, is_refusal=parsed.reason == NOINDEX)
            return replace(journal.build_pageless_visit(url, parsed.reason, state), reading=reading)
        stored = journal.stored_pages.get(url)
        is_unchanged = stored and stored.digest == compute_content_digest(parsed.displayed_page)
        outcome = (
            Outcome.UNCHANGED if is_unchanged else Outcome.CHANGED if stored else Outcome.ADDED
        )
        return Visit(url, outcome, "", state, reading)

    def _build_error_visit(self, url: str, error: OSError) -> Visit:
        """Return a pageless visit for a missing or forbidden `url`, or else a transient failure."""
        reason = error.strerror or str(error)
        if isinstance(error, PermissionError | FileNotFoundError):
            state = FetchState(is_refusal=isinstance(error, PermissionError))
            return self._journal.build_pageless_visit(url, reason, state)
        return self._journal.build_failed_visit(url, reason, FetchState(), is_transient=True)

    def _record_unvisited_urls(self) -> None:
        """Record unreadable directories, skipped files, and stored pages that have no file."""
        journal = self._journal
        for url, error in self._listing_errors.items():
            journal.record_visit(self._build_error_visit(url, error))
        for url, reason in self._skip_reasons.items():
            journal.skip_url(url, reason, is_refusal=False)
        for url in journal.stored_pages.keys() - journal.seen_urls:
            errors = (
                error
                for directory, error in self._listing_errors.items()
                if url.startswith(directory)
            )
            journal.record_visit(
                self._build_error_visit(url, next(errors, FileNotFoundError("no longer there")))
            )


def _describe_unsupported_file(path: Path) -> str:
    """Return the skip reason for `path`, whose extension has no parser."""
    is_legacy_office = (suffix := path.suffix.lower()) in (".doc", ".xls", ".ppt")
    return f"an old format; save it as {suffix}x" if is_legacy_office else "not a document"


def _list_entries(directory: Path) -> list[tuple[str, bool]]:
    """Return the sorted (name, is_directory) pairs of the entries in `directory`.

    A symbolic link does not count as a directory, because its target is either outside the tree or
    crawled under its own path.
    """
    with os.scandir(directory) as entries:
        return sorted((entry.name, entry.is_dir(follow_symlinks=False)) for entry in entries)
