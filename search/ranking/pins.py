"""Ranks pinned pages first, whether or not they match the query."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from indexer.index.reader import Index
from indexer.util.arrays import Array
from search.query.pins import get_url_variants
from search.ranking.dot_product import Ranking

# A pinned page scores this multiple of the top score, so it is also kept over its duplicates.
_PIN_BOOST = 2


def find_pinned_pages(index: Index, pinned_ids: Sequence[str]) -> Array:
    """Return the distinct live pages that have the ids or URLs in `pinned_ids`, in that order."""
    columns = index.pages.ids, index.pages.urls

    def find_page(pinned_id: str) -> int | None:
        variants = get_url_variants(pinned_id)
        pages = (page for url in variants for column in columns for page in column.find(url))
        return next((page for page in pages if index.live[page]), None)

    pages = dict.fromkeys(map(find_page, pinned_ids))
    return np.array([page for page in pages if page is not None], int)


def add_pinned_pages(ranking: Ranking, pinned_pages: Array, limit: int) -> Ranking:
    """Return `ranking` with `pinned_pages` as its best matches, and `limit` top pages."""
    pages, scores = ranking.get_matching_pages_and_scores()
    is_unpinned = ~np.isin(pages, pinned_pages)
    pinned_scores = np.full(len(pinned_pages), _PIN_BOOST * (ranking.scores.max(initial=0) or 1))
    return ranking.replace_scores(
        np.concatenate([pinned_pages, pages[is_unpinned]]),
        np.concatenate([pinned_scores, scores[is_unpinned]]),
        limit,
    )


def remove_pin_boost(ranking: Ranking, pinned_pages: Array) -> Ranking:
    """Cap `ranking.scores` at the best unpinned score, so smoothing cannot spread the boost."""
    max_unpinned_score = ranking.scores[~np.isin(ranking.pages, pinned_pages)].max(initial=0)
    return replace(ranking, scores=np.minimum(ranking.scores, max_unpinned_score))


def promote_pinned_pages(pages: Array, scores: Array, pinned_pages: Array) -> Array:
    """Return the `scores` of `pages` with `pinned_pages` above all others, in their given order."""
    indices, pin_ranks = (pages[:, None] == pinned_pages).nonzero()
    promoted_scores = scores.copy()
    promoted_scores[indices] = scores.max() + len(pinned_pages) - pin_ranks
    return promoted_scores
