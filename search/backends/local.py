"""The backend that reads the Whoosh index and weight matrix in a data directory."""

import time
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from indexer.embeddings.model import Embedder, load_embedder
from indexer.index.checksums import verify_checksums
from indexer.index.manifest import FILE_NAME
from indexer.index.reader import Index
from indexer.settings import BuildOptions
from indexer.util.arrays import Array
from indexer.util.digest import compute_digest
from indexer.util.errors import OutdatedIndexError
from search.backends.base import EmptyIndexError, IndexSummary, SearchBackend, SessionCache
from search.backends.searcher import IndexSearcher
from search.hits import Retrieval
from search.query.clauses import BooleanQuery, MoreLikeThisQuery
from search.query.vocabulary import Vocabulary
from search.request import SearchOptions
from search.topics.tree import Topics, read_topics

if TYPE_CHECKING:
    from whoosh.index import FileIndex

_VERIFY_INTERVAL_SECONDS = 1


class LocalBackend(SearchBackend):
    """Detects a newly published index at the next query, and a damaged one within a second."""

    has_topics = True

    def __init__(self, directory: Path, options: BuildOptions | None = None) -> None:
        """Read the index in `directory`. Without `options`, use the index's own model."""
        self.model, self._uses_index_model = options.model if options else "", options is None
        self._directory = directory
        self._next_verify_time = 0.0
        self._manifest_path = directory / FILE_NAME
        self._current: tuple[object, IndexSearcher | None] = (None, None)
        self._sessions: SessionCache = {}
        self._session_settings = self.settings
        self._restriction: tuple[object, Array | None] = (None, None)

    def restrict_to_ids(self, page_ids: Iterable[str] | None) -> None:
        keys = None if page_ids is None else np.fromiter(map(compute_digest, page_ids), np.int64)
        self._restriction = object(), keys

    def get_searcher(self) -> IndexSearcher:
        """Return a searcher for the current index, reopening the index if it has changed."""
        restriction_version, allowed_keys = self._restriction
        try:
            status = self._manifest_path.stat()
            version: object = (
                status.st_ino,
                status.st_mtime_ns,
                status.st_size,
                restriction_version,
            )
        except FileNotFoundError, NotADirectoryError:
            version = None
        open_version, searcher = self._current
        if searcher and version == open_version and time.monotonic() > self._next_verify_time:
            self._next_verify_time = time.monotonic() + _VERIFY_INTERVAL_SECONDS
            try:
                verify_checksums(
                    self._directory / searcher.index.manifest.build,
                    searcher.index.manifest.checksums,
                )
            except OSError, ValueError:  # reopening distinguishes damage from a new build
                open_version, self._current = None, (None, None)
        if version != open_version:
            index = Index.open(self._directory)
            if index and allowed_keys is not None:
                index.restrict_to_keys(allowed_keys)
            searcher = IndexSearcher(index, self._load_embedder(index)) if index else None
            self._current, self._sessions = (version, searcher), {}
        if searcher is None:
            raise EmptyIndexError
        return searcher

    def is_private(self) -> bool:
        try:
            return self.get_searcher().index.manifest.private
        except EmptyIndexError:
            return False

    def check_index(self, thoroughly: bool = False) -> None:
        if thoroughly:
            Index.open(self._directory, thoroughly)
        self.get_searcher()

    def open_whoosh_index(self, language: str = "") -> FileIndex:
        from indexer.index.whoosh_reader import open_read_only  # slow to import

        index = self.get_searcher().index
        assert index.whoosh_path
        return open_read_only(index.whoosh_path, [language] if language else index.get_languages())

    def get_summary(self) -> IndexSummary:
        index = self.get_searcher().index
        return IndexSummary(len(index), sorted(index.get_languages()))

    def get_topics(self) -> Topics:
        return read_topics(self.get_searcher().index)

    def list_titles(self) -> list[tuple[str, str]]:
        index = self.get_searcher().index
        (pages,) = index.live.nonzero()
        return list(zip(index.pages.urls.take(pages), index.pages.titles.take(pages), strict=True))

    def get_title(self, query: MoreLikeThisQuery) -> str:
        searcher = self.get_searcher()
        (title,) = searcher.index.pages.titles.take(np.array([searcher.matcher.find_page(query)]))
        return title or query.page_id

    def get_site_names(self) -> dict[str, str]:
        return self.get_searcher().index.site_names

    def retrieve_pages(self, search: SearchOptions, query: BooleanQuery) -> Retrieval:
        return self.get_searcher().retrieve_pages(search, query)

    def _get_session_cache(self) -> SessionCache:
        self.get_searcher()
        if self._session_settings is not self.settings:
            self._session_settings, self._sessions = self.settings, {}
        return self._sessions

    def get_vocabulary(self, query: BooleanQuery) -> Vocabulary:
        return self.get_searcher().get_vocabulary(query)

    def get_facet_values(self) -> dict[str, list[str]]:
        return self.get_searcher().facet_values

    def _load_embedder(self, index: Index) -> Embedder | None:
        """Return the embedding model, or None if semantic mode is off.

        Raise OutdatedIndexError if the vectors in `index` are from another model.
        """
        if not (model := index.manifest.model if self._uses_index_model else self.model):
            return None
        if load_embedder(model).digest != index.manifest.model_digest:
            raise OutdatedIndexError(
                f"The index has no vectors from {model}. Run `formicary reindex`."
            )
        return load_embedder(model)
