"""The interface through which the rest of Formicary reads an index."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from clustering.algorithms.registry import Method
from indexer.util.errors import FormicaryError
from search.hits import Hits, Retrieval
from search.pipeline import build_response, run_query
from search.query.clauses import BooleanQuery, MoreLikeThisQuery
from search.query.suggestions import suggest_completions
from search.query.vocabulary import Vocabulary
from search.request import Request, SearchOptions
from search.responses import Answer
from search.session import SearchSession
from search.settings import SearchSettings
from search.topics.tree import Topics

if TYPE_CHECKING:
    from whoosh.index import FileIndex

type SessionCache = dict[tuple[SearchOptions, Method], SearchSession]

_SESSION_CACHE_SIZE = 8


class EmptyIndexError(FormicaryError):
    def __init__(self) -> None:
        super().__init__(
            "Nothing is indexed. Run `formicary crawl URL` or `formicary add FILE`. After a crawl, "
            "`formicary status` says why."
        )


class IndexSummary(NamedTuple):
    """The number of indexed pages, and their sorted language codes."""

    pages: int
    languages: list[str]


class SearchBackend(ABC):
    """A thread-safe reader of an index. Its methods raise EmptyIndexError if nothing is indexed.

    A subclass implements retrieval, and supplies the vocabulary and facet values. All other
    stages of a query are in `search.pipeline`.
    """

    model = ""  # the configured embedding model, or empty if semantic mode is off
    settings = SearchSettings()
    has_topics = False
    resolve_file_url: Callable[[str], str] = (
        str  # maps a `file:` URL to the URL that serves the file
    )

    # The entry points to the pipeline.

    def run_search(self, request: Request, parameters: dict[str, Any] | None = None) -> Answer:
        """Run all stages for `request`. `parameters` override the clustering algorithm's."""
        method = self.settings.build_method(request.algorithm, parameters)
        session = self._run_cached_query(request, method, not request.is_first_page)
        return build_response(session, request)

    def open_session(
        self, request: Request, method: Method, use_cache: bool = False
    ) -> SearchSession | Hits:
        """Return a session with every result assigned to a cluster, or the hits if none matches.

        The session has subclusters if `request` selects a cluster. A first page is computed
        again even if it is cached, unless `use_cache`.
        """
        request = msgspec.structs.replace(
            request, clusters=True, sizes=True, subclusters=bool(request.cluster)
        )
        session = self._run_cached_query(request, method, use_cache or not request.is_first_page)
        return session if session.hits.ranked else session.hits

    def find_hits(self, request: Request) -> Hits:
        """Return the hits for `request.options` with their features, without clustering them."""
        first_page = Request(*msgspec.structs.astuple(request.options))
        return run_query(self, first_page, None, self.resolve_file_url).hits

    def suggest_queries(self, search: SearchOptions) -> list[str]:
        """Return copies of `search.q` with its last word completed, or none for an empty index."""

        def get_filtered_vocabulary(query: BooleanQuery) -> Vocabulary | None:
            filters = [*query.filters, *search.build_filters()]
            return self.get_vocabulary(replace(query, filters=filters))

        try:
            return suggest_completions(search.q, self.get_facet_values(), get_filtered_vocabulary)
        except EmptyIndexError:
            return []

    def _run_cached_query(self, request: Request, method: Method, use_cache: bool) -> SearchSession:
        """Run the pipeline, resuming a cached session if `use_cache`, and cache the new session."""
        cache, key = self._get_session_cache(), (request.options, method)
        cached_session = cache.get(key) if use_cache else None
        session = run_query(self, request, method, self.resolve_file_url, cached_session)
        if session.hits.ranked:
            cache[key] = session
            for evicted_key in list(cache)[:-_SESSION_CACHE_SIZE]:
                cache.pop(evicted_key, None)
        return session

    # What a subclass must implement.

    @abstractmethod
    def retrieve_pages(self, search: SearchOptions, query: BooleanQuery) -> Retrieval:
        """Return the pages that match `query`, with their first-pass scores and facet counts."""

    @abstractmethod
    def get_vocabulary(self, query: BooleanQuery) -> Vocabulary | None:
        """Return the vocabulary of the pages that pass the filters of `query`.

        Return None if the index has no word list.
        """

    @abstractmethod
    def get_facet_values(self) -> Mapping[str, Sequence[str]]:
        """Return each facet's values, by descending page count."""

    @abstractmethod
    def get_summary(self) -> IndexSummary:
        """Return the index's page count and languages."""

    @abstractmethod
    def list_titles(self) -> list[tuple[str, str]]:
        """Return a (URL, title) pair for each indexed page."""

    @abstractmethod
    def get_title(self, query: MoreLikeThisQuery) -> str:
        """Return the title of the page that `query` refers to, or its id if it has no title."""

    @abstractmethod
    def is_private(self) -> bool:
        """Return whether the index has pages that require an access token."""

    # What a subclass may override.

    def get_site_names(self) -> Mapping[str, str]:
        """Return the display name of each value of the `site` facet that has one."""
        return {}

    def check_index(self, thoroughly: bool = False) -> None:
        """Raise EmptyIndexError or OutdatedIndexError if a local index must be built.

        With `thoroughly`, also verify the contents of all of its files.
        """
        return

    def restrict_to_ids(self, page_ids: Iterable[str] | None) -> None:
        """Hide the pages of a local index that are not in `page_ids`. None shows all again."""
        return

    def open_whoosh_index(self, language: str = "") -> FileIndex:
        """Open the Whoosh index read-only, with the analyzer of `language` or of all languages."""
        raise FormicaryError("There is no Whoosh index, because `index.engine` is not `whoosh`.")

    def get_topics(self) -> Topics:
        """Return the collection's topics. Raise FormicaryError unless `has_topics`."""
        raise FormicaryError("There are no topics, because `index.engine` is not `whoosh`.")

    def _get_session_cache(self) -> SessionCache:
        """Return the recent sessions for the current version of the index, oldest first.

        A backend that cannot detect index changes returns a new dict, and so caches nothing.
        """
        return {}
