"""Adds embedding similarity to the lexical ranking, in semantic mode."""

import numpy as np

from indexer.embeddings.model import Embedder
from indexer.index.reader import Index
from indexer.util.arrays import Array
from search.ranking.dot_product import Ranking

_MAX_SEMANTIC_WEIGHT = 4  # the weight of the cosine is 1 for each query word, up to this
# Applies to passages after the first. A long page has many, and its opening describes it best.
_PASSAGE_DISCOUNT = 0.95
_MIN_MATCH_COSINE = 0.4  # at which a page matches without any of the query's words


def add_semantic_scores(
    index: Index,
    ranking: Ranking,
    embedder: Embedder,
    words: list[str],
    query_vector: Array,
    limit: int,
) -> Ranking:
    """Return `ranking` with each page's cosine to `query_vector` added, and `limit` top pages.

    The cosine is scaled by the top lexical score and by the number of query `words`: a query of
    one or two words is often a name, which the index represents better than the model.
    """
    if ranking.has_boosted_match:
        return ranking
    cosines = index.embeddings @ query_vector
    passage_cosines = _PASSAGE_DISCOUNT * (index.passage_embeddings @ query_vector)
    np.maximum.at(cosines, index.passage_pages, passage_cosines)
    lexical_scores = np.zeros(len(index.live), np.float32)
    for match in ranking.matches:
        match.add_scores(lexical_scores)
    pages = ranking.get_matching_pages()
    # The model embeds any string, so a query of unknown words must not match by cosine alone.
    is_natural_language = all(map(embedder.is_in_vocabulary, words)) or (
        len(pages) > 0 and len(words) > 1
    )
    if ranking.is_plain and is_natural_language:
        pages = np.flatnonzero(((lexical_scores > 0) | (cosines >= _MIN_MATCH_COSINE)) & index.live)
    weight = min(len(words), _MAX_SEMANTIC_WEIGHT) * (ranking.scores.max(initial=0) or 1)
    scores = lexical_scores + weight * np.maximum(cosines, 0)
    return ranking.replace_scores(pages, scores[pages], limit)
