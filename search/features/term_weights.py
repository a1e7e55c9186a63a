"""Sparse term-weight vectors of results, and their cosine similarities."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from indexer.analysis.tokenizer import Separator
from indexer.index.reader import Index
from indexer.util.arrays import Array, compute_membership_mask, find_indices
from search.features.excerpts import Excerpts

# A text states its topic early, so a word's weight decays with its position, down to a floor.
_DECAY_WORDS = 100
_MIN_POSITION_WEIGHT = 0.5
# Up to these sizes, a product uses a dense matrix, which is faster.
_MAX_DENSE_CELLS = 4_000_000
_MAX_DENSE_ROWS = 200


@dataclass(frozen=True)
class TermWeights:
    """A sparse (n_rows, n_terms) matrix in COO form, with one row for each result.

    `item_indices` (rows), `terms` (columns) and `weights` are (n_entries,), without duplicate
    cells.
    """

    n_rows: int
    item_indices: Array
    terms: Array
    weights: Array

    @classmethod
    def from_excerpts(cls, excerpts: Excerpts) -> TermWeights:
        """Weight the terms of `excerpts` by sublinear frequency, favoring early words.

        Bigrams are additional terms, with ids above those of the words.
        """
        tokens, item_indices = excerpts.tokens, excerpts.item_indices
        positions = np.arange(len(item_indices)) - tokens.bounds[item_indices]
        decay = np.maximum(1 - positions / _DECAY_WORDS, _MIN_POSITION_WEIGHT)
        salience = excerpts.salience * decay

        word_tokens = np.flatnonzero(salience)
        pair_tokens, pairs = _find_bigrams(excerpts)
        pair_terms = pairs + int(tokens.terms.max(initial=0)) + 1
        token_indices = np.concatenate([word_tokens, pair_tokens])
        terms = np.concatenate([tokens.terms[word_tokens], pair_terms])

        n_columns = int(terms.max(initial=0)) + 1
        cells, cell_indices = np.unique(
            item_indices[token_indices] * n_columns + terms, return_inverse=True
        )
        counts = np.bincount(cell_indices, salience[token_indices])
        sublinear_counts = np.minimum(counts, 1) + np.log(np.maximum(counts, 1))
        return cls(len(excerpts), cells // n_columns, cells % n_columns, sublinear_counts)

    @classmethod
    def from_titles(cls, excerpts: Excerpts) -> TermWeights:
        """Weight each distinct title term of `excerpts` by its salience."""
        tokens = np.flatnonzero(excerpts.in_title & (excerpts.salience > 0))
        item_indices, terms = excerpts.item_indices[tokens], excerpts.tokens.terms[tokens]
        first_indices = np.unique(
            item_indices * (int(terms.max(initial=0)) + 1) + terms, return_index=True
        )[1]
        return cls(
            len(excerpts),
            item_indices[first_indices],
            terms[first_indices],
            excerpts.salience[tokens[first_indices]],
        )

    @classmethod
    def from_pages(cls, index: Index, pages: Array, query_terms: Array) -> TermWeights:
        """Read the stored term vectors of `pages` from `index`, without `query_terms`."""
        terms, weights = index.term_vectors.terms[pages], index.term_vectors.weights[pages]
        weights = weights.astype(float)
        kept = (weights > 0) & ~compute_membership_mask(terms, query_terms)
        item_indices = np.repeat(np.arange(len(pages)), kept.sum(axis=1))
        return cls(len(pages), item_indices, terms[kept], weights[kept])

    @classmethod
    def from_keys(cls, table: Array) -> TermWeights:
        """Build binary rows from `table`: (n_rows, max_keys) distinct keys, padded with 0."""
        item_indices, columns = table.nonzero()
        return cls(
            len(table), item_indices, table[item_indices, columns], np.ones(len(item_indices))
        )

    def select_results(self, positions: Array) -> TermWeights:
        """Return the rows at the distinct `positions`, in that order."""
        new_rows = np.full(self.n_rows, -1)
        new_rows[positions] = np.arange(len(positions))
        kept = new_rows[self.item_indices] >= 0
        return TermWeights(
            len(positions), new_rows[self.item_indices[kept]], self.terms[kept], self.weights[kept]
        )

    def restrict_vocabulary(self, vocabulary: Array) -> TermWeights:
        """L2-normalize the rows, then keep only the terms in the ascending `vocabulary`.

        Each term's new id is its index in `vocabulary`.
        """
        norms = np.sqrt(np.bincount(self.item_indices, self.weights**2, self.n_rows))
        column_by_term = np.full(
            max(self.terms.max(initial=0), vocabulary.max(initial=0)) + 1, -1, np.int32
        )
        column_by_term[vocabulary] = np.arange(len(vocabulary))
        (kept,) = ((columns := column_by_term[self.terms]) >= 0).nonzero()
        item_indices = self.item_indices[kept]
        return TermWeights(
            self.n_rows, item_indices, columns[kept], self.weights[kept] / norms[item_indices]
        )

    def compute_cosines(self) -> Array:
        """Return the (n_rows, n_rows) cosines in [0, 1], with 1 on the diagonal.

        Terms that more than half of the rows have are downweighted first.
        """
        _, term_indices, document_frequencies = np.unique(
            self.terms, return_inverse=True, return_counts=True
        )
        weights = self.weights * self._compute_frequency_penalty(document_frequencies)[term_indices]
        norms = np.sqrt(np.bincount(self.item_indices, weights**2, self.n_rows))
        is_shared = document_frequencies > 1  # other terms add nothing to any product
        kept = is_shared[term_indices]
        item_indices = self.item_indices[kept]
        columns = (np.cumsum(is_shared) - 1)[term_indices[kept]]
        shape = self.n_rows, int(is_shared.sum())
        cosines = _compute_gram_matrix(
            (weights[kept] / norms[item_indices]).astype(np.float32), item_indices, columns, shape
        )
        np.minimum(cosines, 1, out=cosines)
        np.fill_diagonal(cosines, 1)
        return np.asarray(cosines)

    def compute_cross_cosines(self, others: TermWeights) -> Array:
        """Return the (others.n_rows, n_rows) cosines between the rows of `others` and these.

        The frequency penalty comes from these rows alone. The `item_indices` of both must ascend.
        """
        from scipy.sparse import csr_array  # slow to import

        if not len(self.terms):
            return np.zeros((others.n_rows, self.n_rows), np.float32)
        terms, columns, document_frequencies = np.unique(
            self.terms, return_inverse=True, return_counts=True
        )
        penalties = np.concatenate([self._compute_frequency_penalty(document_frequencies), [1]])
        other_columns = find_indices(terms, others.terms)

        def build_unit_rows(matrix: TermWeights, columns: Array) -> Any:
            weights = matrix.weights * penalties[columns]
            norms = np.sqrt(np.bincount(matrix.item_indices, weights**2, matrix.n_rows))
            (kept,) = (columns < len(terms)).nonzero()
            item_indices = matrix.item_indices.take(kept)
            values = (weights.take(kept) / norms.take(item_indices)).astype(np.float32)
            indptr = item_indices.searchsorted(np.arange(matrix.n_rows + 1))
            return csr_array((values, columns.take(kept), indptr), (matrix.n_rows, len(terms)))

        other_rows = build_unit_rows(others, other_columns)
        own_columns = build_unit_rows(self, columns).T
        is_small = self.n_rows <= _MAX_DENSE_ROWS
        return np.asarray(
            other_rows @ own_columns.toarray("C")
            if is_small
            else (other_rows @ own_columns).toarray()
        )

    def compute_centrality(self) -> Array:
        """Return the (n_rows,) sum of each row's cosines with all other rows."""
        norms = np.sqrt(np.bincount(self.item_indices, self.weights**2, self.n_rows))
        weights = self.weights / norms[self.item_indices]
        other_weights = np.bincount(self.terms, weights)[self.terms] - weights
        return np.bincount(self.item_indices, weights * other_weights, self.n_rows)

    def _compute_frequency_penalty(self, document_frequencies: Array) -> Array:
        """Return a factor for each term: 1 if up to half of the rows have it, falling toward 0."""
        return np.asarray(
            np.minimum(2 * (self.n_rows + 1 - document_frequencies) / (self.n_rows + 1), 1)
        )


def _compute_gram_matrix(
    values: Array, rows: Array, columns: Array, shape: tuple[int, int]
) -> Array:
    """Return the dense (n_rows, n_rows) product X @ X.T of the COO matrix X of this `shape`."""
    if shape[0] * shape[1] > _MAX_DENSE_CELLS:
        from scipy.sparse import csr_array  # slow to import, and slower for a hundred results

        sparse = csr_array((values, (rows, columns)), shape)
        return np.asarray((sparse @ sparse.T).toarray())
    dense = np.zeros(shape, np.float32)
    dense[rows, columns] = values
    return dense @ dense.T


def _find_bigrams(excerpts: Excerpts) -> tuple[Array, Array]:
    """Return two (n_bigrams,) arrays: the token that gives each bigram its weight, and its id.

    A word forms a bigram with an adjacent query term, because "Jaguar XK" identifies a sense. In
    text without spaces, a character forms one with the previous character.
    """
    separators, in_query = excerpts.tokens.separators[1:], excerpts.in_query
    beside_query = (separators <= Separator.SPACE) & (in_query[:-1] != in_query[1:])
    first_tokens = np.flatnonzero(beside_query | (separators == Separator.NOTHING))
    weight_tokens = np.where(in_query[first_tokens + 1], first_tokens, first_tokens + 1)
    is_salient = excerpts.salience[weight_tokens] > 0
    first_tokens, weight_tokens = first_tokens[is_salient], weight_tokens[is_salient]

    # All query terms map to the same word id, 0.
    words = np.where(in_query, 0, excerpts.tokens.terms.astype(np.int64) + 1)
    bigram_keys = words[first_tokens] * (int(words.max(initial=0)) + 1) + words[first_tokens + 1]
    return weight_tokens, np.unique(bigram_keys, return_inverse=True)[1]
