"""Convert term frequencies to the weights whose dot product ranks pages.

A page's score is the sum, over the query's terms, of the page's weight for the term times the
term's IDF. IDF is applied on the query side, so that adding pages does not change stored weights.
"""

from math import log

import numpy as np

from indexer.analysis.fields import TITLE, Field
from indexer.settings import Weighting
from indexer.util.arrays import Array

_PIVOT_SLOPE = 0.4
_LINK_EXPONENT = 0.1
_LISTING_PRIOR = 0.6
_BM25_K1 = 1.5
_BM25_B = 0.75


def is_plain_dot_product(weighting: Weighting) -> bool:
    """Return whether `weighting` is the poster's: no field bonus, name boost or reranking."""
    return weighting == "tfidf"


def compute_page_weights(weighting: Weighting, counts: Array, relative_lengths: Array) -> Array:
    """Return the weight of each term frequency in `counts`, all of which are at least 1.

    `relative_lengths` has, for each count, the length of its page divided by the mean length.
    """
    if weighting == "tfidf":
        return counts
    if weighting == "bm25":
        norm = 1 - _BM25_B + _BM25_B * relative_lengths
        return np.asarray(counts * (_BM25_K1 + 1) / (counts + _BM25_K1 * norm))
    # Singhal, Buckley and Mitra (1996), pivoting on the root of the length as a cosine would.
    norm = 1 - _PIVOT_SLOPE + _PIVOT_SLOPE * np.sqrt(relative_lengths)
    return np.asarray((1 + np.log(1 + np.log(counts))) / norm)


def compute_page_priors(weighting: Weighting, link_weights: Array, is_listing: Array) -> Array:
    """Return the query-independent factor by which each page's weights are multiplied."""
    if is_plain_dot_product(weighting):
        return np.ones(len(link_weights), np.float32)
    listing_priors = np.where(is_listing, _LISTING_PRIOR, 1)
    return np.asarray(link_weights**_LINK_EXPONENT * listing_priors, np.float32)


def compute_field_bonus(
    weighting: Weighting, field: Field, counts: Array, title_lengths: Array
) -> Array:
    """Return the weight to add for each of the term frequencies `counts` in `field`.

    `title_lengths` has, for each count, the number of terms in the title of its page.
    """
    if is_plain_dot_product(weighting):
        return np.zeros_like(counts)
    # In a title, the bonus grows with the term's share of the title. In headings, it saturates.
    factors = np.sqrt(counts / title_lengths) if field is TITLE else counts / (counts + 1)
    return np.asarray(field.bonus * factors)


def compute_idf(weighting: Weighting, frequency: int, page_count: int) -> float:
    """Return the IDF of a term that occurs in `frequency` of the `page_count` pages."""
    if weighting == "bm25":
        return log(1 + (page_count - frequency + 0.5) / (frequency + 0.5))
    if weighting == "tfidf":
        # The poster's eq. 2, kept above zero so that a word on every page still finds them.
        return max(log(page_count / frequency), 1e-6)
    return log((page_count + 1) / frequency)
