"""Invert the token stream, which is ordered by page, into lists that are ordered by term."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from indexer.util.arrays import Array


@dataclass(frozen=True)
class Occurrences:
    """Term t occurs at the ascending tokens `tokens[bounds[t]:bounds[t + 1]]`."""

    bounds: Array
    tokens: Array

    @classmethod
    def from_tokens(
        cls, terms: Array, variant_tokens: Array, variant_terms: Array, term_count: int
    ) -> Self:
        """Invert `terms`, which has each token's own term ID.

        Each of the ascending `variant_tokens` is also indexed under its entry of `variant_terms`.
        """
        all_terms = np.insert(terms, variant_tokens, variant_terms)
        bounds = np.ones(len(terms) + 1, np.int32)
        bounds[0] = 0
        np.add.at(bounds[1:], variant_tokens, 1)
        entries = np.ones(len(all_terms), bool), all_terms, np.cumsum(bounds, out=bounds)
        # Transposing a (tokens, terms) matrix is a counting sort, which takes linear time.
        by_term = csr_array(entries, (len(terms), term_count)).tocsc()
        return cls(by_term.indptr, by_term.indices)

    def filter_tokens(self, token_mask: Array) -> Self:
        """Return the occurrences at the tokens for which `token_mask` is true."""
        kept = np.flatnonzero(token_mask[self.tokens])
        return type(self)(kept.searchsorted(self.bounds), self.tokens[kept])

    def count_by_page(self, token_pages: Array, page_count: int) -> csr_array:
        """Return the term frequencies, of shape (terms, pages), given each token's page."""
        pages = token_pages[self.tokens]
        is_run_start = np.ones(len(pages) + 1, bool)
        is_run_start[1:-1] = pages[1:] != pages[:-1]
        is_run_start[self.bounds] = True
        run_starts = np.flatnonzero(is_run_start)
        bounds = run_starts.searchsorted(self.bounds).astype(np.int32)
        entries = np.diff(run_starts).astype(np.float32), pages[run_starts[:-1]], bounds
        return csr_array(entries, (len(self.bounds) - 1, page_count))
