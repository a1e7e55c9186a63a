"""Retrieval from OpenSearch.

OpenSearch selects and scores the top pages. They are then indexed in memory, so that the other
stages of the pipeline run as they do for the local index.
"""

from abc import abstractmethod
from functools import cache
from typing import Any

import msgspec
import numpy as np

from indexer.analysis.languages import fold_words
from indexer.analysis.tokenizer import split_words
from indexer.index.in_memory import build_memory_index
from indexer.opensearch.connection import (
    SEARCH_TIMEOUT_SECONDS,
    create_opensearch_client,
    translate_opensearch_errors,
)
from indexer.page import Page
from indexer.settings import IndexSettings
from indexer.util.errors import UnavailableError
from search.backends.base import EmptyIndexError, IndexSummary, SearchBackend
from search.backends.opensearch.dsl import Json, QueryTranslator
from search.backends.searcher import IndexSearcher
from search.hits import Retrieval
from search.query.clauses import BooleanQuery, MoreLikeThisQuery, QueryError
from search.query.pins import get_url_variants
from search.ranking.facets import MAX_FACET_VALUES
from search.ranking.rerank import RERANK_DEPTH
from search.request import Request, SearchOptions
from search.responses import Answer

#: Each result is analysed for every query, so a long page's snippet comes from its beginning.
MAX_ANALYZED_CHARACTERS = 20_000
_MAX_LISTED_FACET_VALUES = 10_000
_MAX_TITLES = 10_000
_MORE_LIKE_THIS_CHARACTERS = 5_000
_PINNED_SCORE = 1e6


class OpenSearchBackend(SearchBackend):
    """The base of both OpenSearch backends. With no local data, servers can share an index."""

    _allows_missing_index: bool  # whether a missing index counts as empty and not as an error

    def __init__(self, settings: IndexSettings) -> None:
        self._settings = settings
        # Created at first use, as a connection must not be shared across the server's fork.
        self._get_client = cache(lambda: create_opensearch_client(settings, SEARCH_TIMEOUT_SECONDS))

    @abstractmethod
    def _build_translator(self) -> QueryTranslator: ...

    @abstractmethod
    def _parse_hit(self, hit: Json) -> Page: ...

    @abstractmethod
    def _build_ids_query(self, ids: list[str]) -> Json:
        """Return the query that matches the pages with `ids`."""

    @abstractmethod
    def _get_title_fields(self) -> list[str]:
        """Return the source fields that hold a document's URL and title."""

    @abstractmethod
    def _build_facet_aggregations(self, max_values: int) -> Json:
        """Return the request fields that count each facet's `max_values` most frequent values."""

    def get_summary(self) -> IndexSummary:
        total, facets = self._fetch_facet_values()
        return IndexSummary(total, sorted(facets.get("lang", [])))

    def list_titles(self) -> list[tuple[str, str]]:
        response = self._send_search({"size": _MAX_TITLES, "_source": self._get_title_fields()})
        return [(page.url, page.title) for page in map(self._parse_hit, response["hits"]["hits"])]

    def retrieve_pages(self, search: SearchOptions, query: BooleanQuery) -> Retrieval:
        if search.topic:
            self.get_topics()  # raises, as this backend has no topics
        translator, size = self._build_translator(), max(search.limit, RERANK_DEPTH)
        dsl_query = translator(query)
        if query.pinned:
            ids_query = self._build_ids_query(
                [url for pin in query.pinned for url in get_url_variants(pin)]
            )
            restrictions = query.get_restrictions()
            filters = (
                [translator(restrictions)] if restrictions.filters or restrictions.must_not else []
            )
            pinned = {"filter": {"bool": {"filter": [ids_query, *filters]}}, "boost": _PINNED_SCORE}
            dsl_query = {"bool": {"should": [dsl_query, {"constant_score": pinned}]}}
        body = {"query": dsl_query, "size": size, "track_total_hits": True}
        response = self._send_search(body | self._build_facet_aggregations(MAX_FACET_VALUES))
        if not (hits := response["hits"]["hits"]):
            return Retrieval()
        searcher = IndexSearcher(
            build_memory_index([_truncate_page(self._parse_hit(hit)) for hit in hits])
        )
        scores = np.array([hit["_score"] for hit in hits])
        candidates = searcher.rank_by_scores(search, query, scores)
        collapsed_count = len(hits) - len(candidates.ranking.get_matching_pages())
        total = response["hits"]["total"]["value"] - collapsed_count
        return Retrieval(candidates, total, _parse_facet_counts(response))

    def run_search(self, request: Request, parameters: dict[str, Any] | None = None) -> Answer:
        """Run all stages. Raise QueryError if `request` pages beyond the fetched results."""
        response = super().run_search(request, parameters)
        fetched_count = max(request.limit, RERANK_DEPTH)
        is_partial_page = len(response.results) < request.page_size
        if request.offset and is_partial_page and response.total > fetched_count:
            raise QueryError(
                f"With OpenSearch, results end after the first {fetched_count:,}. "
                "Raise `limit` for more."
            )
        return response

    def get_facet_values(self) -> dict[str, list[str]]:
        return self._fetch_facet_values()[1]

    def get_title(self, query: MoreLikeThisQuery) -> str:
        """Return the title of the page that `query` refers to, or its ID if it has no title."""
        return self._fetch_page(query).title or query.page_id

    def _fetch_page(self, query: MoreLikeThisQuery) -> Page:
        """Return the page that `query` refers to. Raise QueryError if there is none."""
        response = self._send_search({"query": self._build_ids_query(query.ids), "size": 1})
        if not (hits := response["hits"]["hits"]):
            raise QueryError(f"No page has the id {query.page_id!r}.")
        return self._parse_hit(hits[0])

    def _build_more_like_this(self, query: MoreLikeThisQuery) -> Json:
        """Return the DSL query for the pages similar to the one that `query` refers to."""
        page = self._fetch_page(query)
        translator = self._build_translator()
        source_query = self._build_ids_query(query.ids)
        words = fold_words(
            split_words(f"{page.title}\n{page.text[:_MORE_LIKE_THIS_CHARACTERS]}")[0]
        )
        content_words = [word for word in words if not translator.is_stop_word(word)]
        options = {
            "fields": [next(iter(translator.boosts))],
            "like": " ".join(translator.analyze_words(content_words)),
            "min_term_freq": 1,
            "min_doc_freq": 2,
            "minimum_should_match": 1,
        }
        return {"bool": {"must": {"more_like_this": options}, "must_not": source_query}}

    def _fetch_facet_values(self) -> tuple[int, dict[str, list[str]]]:
        """Return the page count, and each facet's values by descending page count."""
        body = {"size": 0, "track_total_hits": True}
        response = self._send_search(
            body | self._build_facet_aggregations(_MAX_LISTED_FACET_VALUES)
        )
        if not (total := response["hits"]["total"]["value"]):
            raise EmptyIndexError
        facet_counts = _parse_facet_counts(response)
        return total, {facet: list(counts) for facet, counts in facet_counts.items()}

    def _send_search(self, body: Json) -> Json:
        """Send the search request `body`, and return the response.

        Raise UnavailableError if the response is partial, and EmptyIndexError if the index is
        missing.
        """
        with translate_opensearch_errors(self._settings):
            response: Json = self._get_client().search(
                index=self._settings.name,
                body=body,
                ignore_unavailable=self._allows_missing_index,
                allow_partial_search_results=False,
            )
        shards = response["_shards"]
        if shards["successful"] < shards["total"] or response["timed_out"]:
            raise UnavailableError(
                f"Only {shards['successful']} of the index's {shards['total']} shards responded."
            )
        if not shards["total"]:
            raise EmptyIndexError
        return response


def _truncate_page(page: Page) -> Page:
    """Return `page` with only its first MAX_ANALYZED_CHARACTERS, and the sections in them."""
    text = page.text[:MAX_ANALYZED_CHARACTERS]
    last_line = text.count("\n")
    sections = tuple(section for section in page.sections if section.line <= last_line)
    return msgspec.structs.replace(page, text=text, sections=sections)


def _parse_facet_counts(response: Json) -> dict[str, dict[str, int]]:
    return {
        facet: {
            bucket["key"]: bucket["doc_count"] for bucket in aggregation["buckets"] if bucket["key"]
        }
        for facet, aggregation in response.get("aggregations", {}).items()
    }
