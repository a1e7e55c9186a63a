"""First-pass retrieval from one index, on disk or in memory."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from indexer.embeddings.model import Embedder
from indexer.index.reader import Index
from indexer.util.arrays import Array
from search.backends.vocabulary import IndexVocabulary
from search.hits import Candidates, Retrieval
from search.query.clauses import BooleanQuery, get_positive_clauses, get_query_words
from search.ranking.dot_product import Ranking, filter_ranking, rank_pages, select_top
from search.ranking.facets import compute_filter_mask, count_facets
from search.ranking.matches import Matcher
from search.ranking.near_duplicates import collapse_duplicates
from search.ranking.pins import add_pinned_pages, find_pinned_pages
from search.ranking.rerank import RERANK_DEPTH
from search.ranking.semantic import add_semantic_scores
from search.request import SearchOptions


class IndexSearcher:
    """Retrieves pages from one version of an index. It is thread-safe."""

    def __init__(self, index: Index, embedder: Embedder | None = None) -> None:
        self.index, self._embedder = index, embedder
        self.matcher = Matcher(index)

    def retrieve_pages(self, search: SearchOptions, query: BooleanQuery) -> Retrieval:
        """Match and score `query`, apply pins and filters, count facets and collapse duplicates."""
        index, limit = self.index, max(search.clustered_count, RERANK_DEPTH)
        # A filter argument is applied after matching, so that it can only remove results, and
        # leaves as many as its facet counted.
        post_filters = [clause for clause in query.filters if clause.is_exact and search.q.strip()]
        query = replace(
            query, filters=[clause for clause in query.filters if clause not in post_filters]
        )
        ranking = rank_pages(index, self.matcher, query, limit)

        embedder, query_vector = self._embedder if search.meaning else None, None
        if embedder and (words := get_query_words(query)):
            query_vector = embedder.embed_query(search.q if ranking.is_plain else " ".join(words))
            ranking = add_semantic_scores(index, ranking, embedder, words, query_vector, limit)
        if len(pinned_pages := find_pinned_pages(index, query.pinned)):
            is_allowed = self._compute_allowed_mask(query.get_restrictions())
            ranking = add_pinned_pages(ranking, pinned_pages[is_allowed[pinned_pages]], limit)
        for post_filter in post_filters:
            ranking = filter_ranking(ranking, compute_filter_mask(index, post_filter), limit)
        if not len(ranking.pages):
            return Retrieval()

        matching_pages = ranking.get_matching_pages()
        ranking = replace(ranking, matching_pages=matching_pages)
        facets = count_facets(index, matching_pages)
        if search.q.strip():
            ranking = collapse_duplicates(index, ranking, search.language, limit)
        else:
            # With no query string, a topic's pages are listed by typicality.
            assert index.topics
            typicality = index.topics.typicality.take(matching_pages)
            ranking = ranking.replace_scores(matching_pages, typicality, limit)
        candidates = Candidates(self.matcher, ranking, pinned_pages, bool(embedder), query_vector)
        return Retrieval(candidates, len(ranking.get_matching_pages()), facets)

    def rank_by_scores(
        self, search: SearchOptions, query: BooleanQuery, scores: Array
    ) -> Candidates:
        """Rank all pages of the index by `scores`, which another engine computed for `query`.

        `scores` has an entry for each page, and is modified in place.
        """
        index, limit = self.index, max(search.clustered_count, RERANK_DEPTH)
        positive_query = BooleanQuery(get_positive_clauses(query), [], [], [])
        matches = rank_pages(index, self.matcher, positive_query, 1).matches
        # The other engine cannot distinguish os.path from "os path", but this index can.
        for match in matches:
            if match.is_boosted:
                scores[match.merge_postings()[0]] += scores.max()
        pages = np.arange(len(scores))
        ranking = Ranking(*select_top(pages, scores, limit), matches, False, pages, scores)
        ranking = collapse_duplicates(index, ranking, search.language, limit)
        return Candidates(self.matcher, ranking, find_pinned_pages(index, query.pinned))

    @cached_property
    def facet_values(self) -> dict[str, list[str]]:
        """Each facet's most frequent values in the index, by descending page count."""
        counts = count_facets(self.index, np.flatnonzero(self.index.live))
        return {facet: list(values) for facet, values in counts.items()}

    def get_vocabulary(self, query: BooleanQuery) -> IndexVocabulary:
        """Return the vocabulary of the pages that pass the filters of `query`."""
        return IndexVocabulary(self.matcher, self._compute_allowed_mask(query.get_filter_query()))

    def _compute_allowed_mask(self, filter_query: BooleanQuery | None) -> Array:
        """Return a mask of live pages that pass the filters and exclusions of `filter_query`."""
        if not (filter_query and (filter_query.must_not or filter_query.filters)):
            return self.index.live
        is_allowed = np.zeros_like(self.index.live)
        is_allowed[rank_pages(self.index, self.matcher, filter_query, 1).get_matching_pages()] = (
            True
        )
        return is_allowed
