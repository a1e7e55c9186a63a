"""Bring the index up to date with the page store: build a draft, then publish it atomically."""

import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from msgspec.structs import replace

from indexer.analysis.pages import (
    detect_collection_languages,
    iter_page_batches,
    sample_fingerprints,
)
from indexer.embeddings.cache import VectorCache
from indexer.embeddings.model import load_embedder
from indexer.embeddings.passages import split_passages
from indexer.index.array_store import ArrayStore
from indexer.index.checksums import sync_and_checksum
from indexer.index.columns import TopicColumns
from indexer.index.manifest import FILE_NAME, Manifest
from indexer.index.postings import write_postings
from indexer.index.publish_mode import PublishMode
from indexer.index.reader import Index
from indexer.index.term_vectors import append_term_vectors
from indexer.index.token_columns import count_tokens
from indexer.index.whoosh_codec import read_generation, write_toc
from indexer.index.writer import SegmentWriter
from indexer.page import Page
from indexer.settings import BuildOptions
from indexer.store.pages import PageStore
from indexer.util.arrays import Array
from indexer.util.errors import FormicaryError, OutdatedIndexError
from indexer.util.progress import ProgressCallback, ignore_progress
from indexer.util.urls import get_site_facet_value

# Beyond either limit, a full build saves more in query time and disk space than it costs.
_MAX_UPDATES = 100
_MAX_CHURN_RATIO = 0.25
_MAX_TOKENS = 2**31 - 1
_LANGUAGE_SAMPLE_SIZE = 100
_VECTOR_CACHE_FILE = "vectors.sqlite"


@dataclass(frozen=True)
class IndexDraft:
    """An index that is written and searchable, but that readers do not see until `publish`."""

    index: Index
    previous_index: Index | None  # the index that it replaces; None after PublishMode.REBUILD
    added_page_count: int
    arrays: ArrayStore

    def publish(self, topics: TopicColumns | None = None) -> None:
        """Store `topics` in the draft, make it the current index, and delete obsolete files."""
        arrays, manifest = self.arrays, self.index.manifest
        directory = arrays.path.parent
        with _handle_write_errors(directory, manifest):
            if topics:
                arrays.replace_columns("topic", topics)
            manifest.arrays = arrays.catalog
            toc_path = write_toc(arrays.path, self.index)
            file_sizes = {entry.file: entry.size for entry in arrays.catalog.values()}
            file_sizes[toc_path.name] = toc_path.stat().st_size
            manifest.checksums = sync_and_checksum(arrays.path, file_sizes, manifest.checksums)
            manifest.publish(directory)
        for path in arrays.path.iterdir():
            if path.name not in file_sizes and path.is_file():
                path.unlink()
        _remove_builds(directory, keep=manifest.build)


@dataclass(frozen=True)
class _Plan:
    """A full build or an update. `live` masks the already indexed pages that are to remain."""

    manifest: Manifest
    live: Array
    new_fingerprints: Array


def build_draft(
    store: PageStore,
    directory: Path,
    options: BuildOptions | None = None,
    progress: ProgressCallback = ignore_progress,
    mode: PublishMode = PublishMode.UPDATE,
) -> IndexDraft | None:
    """Index the changes in `store` into `directory`, and return the unpublished result.

    Return None if the index is up to date, or if `store` is empty, in which case the index is
    deleted. Without `options`, the index keeps its current ones. The caller must exclude other
    writers until it has published or discarded the draft.
    """
    fingerprints = np.array(store.list_fingerprints(), np.int64)
    if not len(fingerprints):
        (directory / FILE_NAME).unlink(missing_ok=True)
        _remove_builds(directory, keep="")
        (directory / _VECTOR_CACHE_FILE).unlink(missing_ok=True)
        return None
    manifest = _create_manifest(store, fingerprints, options or Manifest.read_options(directory))
    if manifest.private:
        _mark_private(directory)
    current = None if mode is PublishMode.REBUILD else _open_current_index(directory)
    plan = _Plan(manifest, np.empty(0, bool), fingerprints)
    if current and mode is PublishMode.UPDATE:
        plan = _plan_update(current, directory, manifest, fingerprints) or plan
        if not len(plan.new_fingerprints) and np.array_equal(plan.live, current.live):
            return None
    with _handle_write_errors(directory, plan.manifest):
        arrays = _execute_plan(plan, store, directory, progress)
        return IndexDraft(Index(arrays, plan.manifest), current, len(plan.new_fingerprints), arrays)


@contextmanager
def build_temporary_index(
    pages: Iterable[Page], page_count: int, model: str, progress: ProgressCallback
) -> Iterator[Index]:
    """Yield an index of `pages`, which need not be in a store, embedded with `model` if given.

    The index is in a temporary directory, because the pages may not fit in memory.
    """
    pages = iter(pages)
    sample = list(islice(pages, _LANGUAGE_SAMPLE_SIZE))
    manifest = Manifest(
        build="build",
        weighting=BuildOptions().weighting,
        model=model,
        languages=detect_collection_languages(sample),
        built_pages=page_count,
    )
    try:
        with TemporaryDirectory(prefix="formicary-") as directory:
            arrays = ArrayStore(Path(directory, manifest.build), {})
            arrays.path.mkdir()
            arrays.append_rows("live", np.ones(page_count, bool))
            arrays.append_rows("fingerprints", np.zeros(page_count, np.int64))
            _add_pages(arrays, manifest, chain(sample, pages), page_count, progress)
            yield Index(arrays, manifest)
    except OSError as error:
        raise FormicaryError(f"Cannot write a temporary index: {error.strerror}.") from None


def _create_manifest(store: PageStore, fingerprints: Array, options: BuildOptions) -> Manifest:
    """Return the initial manifest of a full build of the pages with `fingerprints`."""
    sites = store.sites.get_rows()
    return Manifest(
        build=f"build-{uuid.uuid4().hex[:8]}",
        weighting=options.weighting,
        model=options.model,
        model_digest=load_embedder(options.model).digest if options.model else "",
        languages=detect_collection_languages(store.iter_pages(sample_fingerprints(fingerprints))),
        built_pages=len(fingerprints),
        private=bool(store.sites.list_private_sites()),
        site_names={
            get_site_facet_value(url): site.name for url, site in sites.items() if site.name
        },
    )


def _mark_private(directory: Path) -> None:
    """Mark the current index private now, as it may hold the pages that have become private."""
    with suppress(OSError, ValueError, OutdatedIndexError):
        if not (manifest := Manifest.read(directory)).private:
            manifest.private = True
            manifest.publish(directory)


def _open_current_index(directory: Path) -> Index | None:
    """Return the published index, or None if there is none or its format is outdated."""
    try:
        return Index.open(directory)
    except OutdatedIndexError:
        return None


def _plan_update(
    current: Index, directory: Path, full_build: Manifest, fingerprints: Array
) -> _Plan | None:
    """Plan an update of `current` to the pages with `fingerprints`.

    Return None if the settings of `full_build` differ, or if a full build is due.
    """
    manifest = current.manifest
    if not manifest.has_same_settings(full_build):
        return None
    # After a crash between writing the TOC and the manifest, Whoosh readers may have mapped
    # unpublished rows, which an update would overwrite.
    if read_generation(directory / manifest.build) != manifest.updates:
        return None
    live = current.live & np.isin(current.fingerprints, fingerprints)
    new_fingerprints = fingerprints[~np.isin(fingerprints, current.fingerprints[current.live])]
    churn = len(new_fingerprints) + len(live) - live[: manifest.built_pages].sum()
    if churn > _MAX_CHURN_RATIO * manifest.built_pages or manifest.updates >= _MAX_UPDATES:
        return None
    updated = replace(manifest, updates=manifest.updates + 1, site_names=full_build.site_names)
    return _Plan(updated, live, new_fingerprints)


def _execute_plan(
    plan: _Plan, store: PageStore, directory: Path, progress: ProgressCallback
) -> ArrayStore:
    """Write the arrays that `plan` requires to its build directory, and return them."""
    page_count = len(plan.new_fingerprints)
    arrays = ArrayStore(directory / plan.manifest.build, plan.manifest.arrays)
    arrays.path.mkdir(parents=True, exist_ok=True)
    arrays.replace_array("live", np.concatenate([plan.live, np.ones(page_count, bool)]))
    arrays.append_rows("fingerprints", plan.new_fingerprints)
    if page_count:
        pages = store.iter_pages(plan.new_fingerprints.tolist())
        _add_pages(arrays, plan.manifest, pages, page_count, progress)
    return arrays


@contextmanager
def _handle_write_errors(directory: Path, manifest: Manifest) -> Iterator[None]:
    """Convert an OSError to a FormicaryError, and delete the files of a failed full build."""
    try:
        yield
    except OSError as error:
        if not manifest.updates:
            shutil.rmtree(directory / manifest.build, ignore_errors=True)
        raise FormicaryError(f"Cannot write the index in {directory}: {error.strerror}.") from None


def _add_pages(
    arrays: ArrayStore,
    manifest: Manifest,
    pages: Iterable[Page],
    page_count: int,
    progress: ProgressCallback,
) -> None:
    """Analyze, embed and invert `pages`, and append them to `arrays`."""
    writer, cache = SegmentWriter(arrays, manifest.facets, manifest.languages), None
    if manifest.model:
        cache = VectorCache(
            arrays.path.with_name(_VECTOR_CACHE_FILE), load_embedder(manifest.model)
        )

    def report_embedded(count: int) -> None:
        progress("Embedding", writer.page_count + count, page_count)

    for batch in iter_page_batches(pages):
        if cache:
            _append_embeddings(arrays, batch, cache, report_embedded)
        writer.add_pages(batch)
        progress("Analysing", writer.page_count, page_count)
        if count_tokens(arrays) > _MAX_TOKENS:
            raise FormicaryError(f"One index holds at most {_MAX_TOKENS:,} words.")
    if cache and not manifest.updates:
        cache.delete_unused()
    progress("Weighting", 0, None)
    segment = writer.finish_segment()
    write_postings(arrays, manifest, segment)
    append_term_vectors(arrays, segment)


def _append_embeddings(
    arrays: ArrayStore, pages: list[Page], cache: VectorCache, on_progress: Callable[[int], None]
) -> None:
    """Embed the passages of `pages`. `on_progress` receives the approximate count of pages done."""
    texts = list(map(split_passages, pages))
    passage_pages = np.repeat(np.arange(len(pages)), list(map(len, texts)))
    vectors = cache.embed_texts(
        list(chain(*texts)), lambda count: on_progress(count * len(pages) // len(passage_pages))
    )
    is_first = np.diff(passage_pages, prepend=-1) > 0
    arrays.append_rows("passage_pages", passage_pages[~is_first] + arrays.count_rows("embeddings"))
    arrays.append_rows("passage_embeddings", vectors[~is_first])
    arrays.append_rows("embeddings", vectors[is_first])


def _remove_builds(directory: Path, keep: str) -> None:
    """Delete every build but `keep`. A process that has mapped a file can go on reading it."""
    for build in directory.glob("build-*"):
        if build.name != keep:
            shutil.rmtree(build, ignore_errors=True)
