"""Truncated term vectors: each page's most salient terms, from which similarity is computed."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from indexer.analysis.fields import TEXT
from indexer.index.array_store import ArrayStore
from indexer.index.encoded_column import EncodedColumn
from indexer.util.arrays import Array

if TYPE_CHECKING:  # The writer imports SciPy, which a search does not need.
    from indexer.index.writer import Segment

MAX_VECTOR_TERMS = 96
_UNIQUE_TERM_WEIGHT = 0.1  # A term that only one page has makes it similar to no other page.


@dataclass(frozen=True)
class TermVectors:
    """Term IDs and weights of shape (pages, MAX_VECTOR_TERMS), by descending weight, 0-padded."""

    terms: EncodedColumn
    weights: Array

    @classmethod
    def from_store(cls, arrays: ArrayStore) -> Self:
        return cls(EncodedColumn.from_ids(arrays["top_terms"]), arrays["top_weights"])


def append_term_vectors(arrays: ArrayStore, segment: Segment) -> None:
    """Append the vectors of the pages of `segment`.

    Its postings must already be in `arrays`, because the document frequencies come from them.
    """
    by_page = segment.term_frequencies[TEXT].T.tocsr()
    page_count, term_count = by_page.shape
    document_frequencies = np.zeros(term_count)
    for tier in ("built", "recent"):
        if arrays.count_rows(f"{tier}_bounds"):
            tier_frequencies = np.diff(arrays[f"{tier}_bounds"])
            document_frequencies[: len(tier_frequencies)] += tier_frequencies
    idf = np.log((segment.first_page + page_count + 1) / np.maximum(document_frequencies, 1))
    discounts = np.where(document_frequencies > 1, 1, _UNIQUE_TERM_WEIGHT)
    term_weights = (segment.salience * np.sqrt(idf) * discounts).astype(np.float32)

    values = (1 + np.log(by_page.data)) * term_weights[by_page.indices]
    terms = np.zeros((page_count, MAX_VECTOR_TERMS), np.int32)
    weights = np.zeros(terms.shape, np.float16)
    bounds = by_page.indptr.tolist()
    for page in range(page_count):
        start, end = bounds[page], bounds[page + 1]
        top = start + np.argsort(-values[start:end])[:MAX_VECTOR_TERMS]
        terms[page, : len(top)] = by_page.indices[top]
        weights[page, : len(top)] = values[top]
    arrays.append_ids("top_terms", terms)
    arrays.append_rows("top_weights", weights)
