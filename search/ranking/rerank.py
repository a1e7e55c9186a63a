"""Rescores the top pages with signals that are too expensive to compute for every match."""

from itertools import pairwise

import numpy as np

from indexer.index.reader import Index
from indexer.index.weighting import is_plain_dot_product
from indexer.util.arrays import Array
from search.query.clauses import BooleanQuery, TermQuery, get_typed_clause
from search.ranking.dot_product import Ranking
from search.ranking.exact_match import compute_exact_match_boosts
from search.ranking.matches import Matcher
from search.ranking.pins import promote_pinned_pages, remove_pin_boost
from search.ranking.title_match import compute_title_boosts

# Only this many pages are rescored, so the order of the top results does not depend on `limit`.
RERANK_DEPTH = 100

# The phrase weights of two adjacent query words, and of a whole short query.
_BIGRAM_WEIGHT, _MAX_BIGRAM_WORDS = 0.15, 32
_FULL_PHRASE_WEIGHT, _MAX_FULL_PHRASE_WORDS = 0.75, 5
# A score moves this fraction of the way to the mean score of its nearest neighbors. At 0.5 or
# more, two similar results would tie or swap.
_SMOOTHING_WEIGHT, _NEIGHBOR_COUNT = 0.48, 5


def needs_smoothing(index: Index, ranking: Ranking, is_prefix: bool) -> bool:
    """Return whether `rerank_scores` should be given a similarity matrix for `ranking`.

    If `is_prefix`, the last word is incomplete, so its matches have no common subject yet.
    """
    return _needs_reranking(index, ranking) and not (ranking.has_boosted_match or is_prefix)


def rerank_scores(
    matcher: Matcher,
    query: BooleanQuery,
    query_text: str,
    ranking: Ranking,
    similarity: Array | None,
    pinned_pages: Array,
) -> Array:
    """Return the final score of each of `ranking.pages`, with `pinned_pages` highest.

    The first RERANK_DEPTH pages gain from proximity, smoothing, exact spelling and title matches.
    `similarity` is their square similarity matrix, or None to skip smoothing.
    """
    if len(pinned_pages):
        ranking = remove_pin_boost(ranking, pinned_pages)
    scores = ranking.scores.astype(np.float64)
    if _needs_reranking(matcher.index, ranking):
        top = np.arange(min(len(scores), RERANK_DEPTH))
        pages = ranking.pages[top]
        scores[top] = add_proximity_scores(matcher, query, pages, scores[top])
        if similarity is not None:
            scores[top] = smooth_scores(scores[top], similarity)
        boosts = 1 + compute_exact_match_boosts(matcher, query_text, pages)
        boosts *= 1 + compute_title_boosts(matcher.index, pages, ranking.matches)
        # Pages with only the parts of an identifier must not overtake those with all of it.
        exact_pages = [match.merge_postings()[0] for match in ranking.matches if match.is_boosted]
        can_boost = np.isin(pages, np.concatenate(exact_pages)) if exact_pages else True
        scores[top] *= np.where(can_boost, boosts, 1)
    if len(pinned_pages):
        scores = promote_pinned_pages(ranking.pages, scores, pinned_pages)
    return scores


def _needs_reranking(index: Index, ranking: Ranking) -> bool:
    return bool(ranking.matches) and not is_plain_dot_product(index.manifest.weighting)


def add_proximity_scores(
    matcher: Matcher, query: BooleanQuery, pages: Array, scores: Array
) -> Array:
    """Return `scores`, increased for `pages` that have adjacent words of `query` as a phrase."""
    clauses = map(get_typed_clause, query.should)
    words = [clause.text for clause in clauses if isinstance(clause, TermQuery)]
    phrases = {
        pair: _BIGRAM_WEIGHT
        for pair in pairwise(words[:_MAX_BIGRAM_WORDS])
        if not any(map(matcher.is_stop_word, pair))
    } | ({tuple(words): _FULL_PHRASE_WEIGHT} if 1 < len(words) <= _MAX_FULL_PHRASE_WORDS else {})
    scores, order = scores.copy(), np.argsort(pages)
    for phrase, weight in phrases.items():
        match = matcher.match_phrase(list(phrase), within=pages[order])
        phrase_pages, weights = match.merge_postings()
        scores[order[pages[order].searchsorted(phrase_pages)]] += weight * match.idf * weights
    return scores


def smooth_scores(scores: Array, similarity: Array) -> Array:
    """Move each of n `scores` toward those of its nearest neighbors in the (n, n) `similarity`.

    Relevant pages tend to be similar to each other, and an accidental match to none of them.
    """
    links = similarity - np.eye(len(scores), dtype=similarity.dtype)
    links *= links >= np.sort(links, axis=1)[:, -min(_NEIGHBOR_COUNT, len(scores)), None]
    total = links.sum(axis=1)
    # Each output is a weighted mean of scores, so none falls below a page that was not reranked.
    return np.asarray(
        scores + _SMOOTHING_WEIGHT * (links @ scores - total * scores) / (total + 1e-9)
    )
