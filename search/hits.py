"""The data that the pipeline's stages pass to each other.

A *page* is a document number in the index. A *position* is an index into the final order.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from indexer.util.arrays import Array, compute_membership_mask
from indexer.util.urls import FILE_SCHEME
from search.features.page_features import PageFeatures
from search.features.result_set import ResultSet
from search.features.similarity import Similarity
from search.features.term_weights import TermWeights
from search.highlighting.results import Highlights, format_results, highlight_pages
from search.ranking.dot_product import Ranking
from search.ranking.matches import Match, Matcher
from search.responses import Result

MAX_RESULT_WINDOW = 10_000  # the number of results that paging can reach


@dataclass(frozen=True)
class Candidates:
    """A non-empty first-pass `ranking` of pages in `matcher.index`.

    `query_vector` is the query's embedding. It is None unless `is_semantic` and there are words.
    """

    matcher: Matcher
    ranking: Ranking
    pinned_pages: Array
    is_semantic: bool = False
    query_vector: Array | None = None


@dataclass(frozen=True)
class Retrieval:
    """The output of the retrieve stage. `candidates` is None if no page matches.

    `total` is the number of matches, and `facets` maps each facet's values to their match counts.
    """

    candidates: Candidates | None = None
    total: int = 0
    facets: dict[str, dict[str, int]] = field(default_factory=dict)


@dataclass(frozen=True)
class Refinement:
    """The outcome of a second query that searches within the results."""

    query_text: str
    matches: list[Match]
    positions: Array  # of the results that match it, by descending score
    scores: Array  # indexed by position


@dataclass(frozen=True)
class RankedPages:
    """The output of the rerank stage, to which the next two stages add their outputs."""

    # Indexed by position. They cover only the top pages until the remaining ones are appended.
    pages: Array
    scores: Array
    clustered_count: int  # the number of top pages that are clustered
    reachable_count: int  # the number of matches that paging can reach
    first_pass: Ranking
    first_pass_indices: Array  # for each top page, its index in `first_pass.pages`
    pinned_pages: Array
    matcher: Matcher
    query_text: str  # the query string without filters and exclusions
    resolve_url: Callable[[str], str]  # maps a `file:` URL to the URL that serves the file
    feature_extractor: PageFeatures
    # For `first_pass.pages`, in that order. It is None if reranking did not need it.
    weights_and_similarity: tuple[TermWeights, Similarity] | None
    # For the first `clustered_count` pages. Each is None until its stage has run.
    highlights: Highlights | None = None
    features: ResultSet | None = None

    @property
    def result_set(self) -> ResultSet:
        """The `features`, which must have been built."""
        assert self.features is not None
        return self.features

    def build_results(self, positions: Array, refinement: Refinement | None = None) -> list[Result]:
        """Return the results at `positions`, highlighted and scored by `refinement` if it is given.

        Reuse `highlights` if they cover exactly these positions.
        """
        if not len(positions):
            return []
        index, pages, scores = self.matcher.index, self.pages[positions], self.scores[positions]
        query_text, matches = self.query_text, self.first_pass.matches
        if refinement:
            query_text = refinement.query_text
            if refinement.matches:  # a query that only excludes has none
                matches, scores = refinement.matches, refinement.scores[positions]
        is_top = not refinement and np.array_equal(positions, np.arange(self.clustered_count))
        if is_top and self.highlights:
            highlights = self.highlights
        else:
            highlights = highlight_pages(index, pages, query_text, matches)
        results = format_results(
            index, highlights, scores, compute_membership_mask(pages, self.pinned_pages)
        )
        for result in results:
            if result.url.startswith(FILE_SCHEME):
                result.url = self.resolve_url(result.url)
                result.copies = list(map(self.resolve_url, result.copies))
        return results


@dataclass(frozen=True)
class Hits:
    """A query's pages, counts and spelling correction. `ranked` is None if nothing matches."""

    ranked: RankedPages | None = None
    total: int = 0
    facets: dict[str, dict[str, int]] = field(default_factory=dict)
    did_you_mean: str | None = None
    corrected: str | None = None
