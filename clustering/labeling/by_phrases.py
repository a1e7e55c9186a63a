"""Label candidates from phrases: shortlisted by frequency, then scored against each item."""

from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from clustering.labeling.candidates import (
    Candidate,
    KeywordGetter,
    SiblingClusters,
    adjust_for_chance,
)
from clustering.labeling.phrases import PhraseForm, Phrases, Prominence
from clustering.partition import Array

N_KEYWORDS = 5

_SHORTLIST_SIZE = 16
# Added to a title word's weight in its item's unit vector.
_TITLE_WORD_BONUS = 0.2
# An item's fit to a phrase, by the phrase's Prominence in it, or if it only has all of the words.
_FIT_BY_PROMINENCE = np.array([0.7, 0.7, 0.85, 1], np.float32)
_BAG_OF_WORDS_FIT = 0.45
# Multipliers of a phrase's score.
_FACTOR_BY_FORM = np.array([0.55, 0.8, 1], np.float32)
_FACTOR_BY_LENGTH = np.array([0, 0.9, 1, 1, 0.95, 0.85], np.float32)
_NON_TITLE_WORD_FACTOR, _NON_TITLE_PHRASE_FACTOR = 0.55, 0.8
_SHORTLIST_EXPONENT = 0.25
# A phrase is in the titles if this fraction of the members' titles has it. A single word needs
# twice this fraction.
_MIN_TITLE_FRACTION = 0.25
_MAX_NON_TITLE_WORDS = 3


class TermMatrix(Protocol):
    """A sparse (n_items, n_terms) matrix of term weights, as three (n_entries,) COO arrays."""

    @property
    def item_indices(self) -> Array: ...
    @property
    def terms(self) -> Array: ...
    @property
    def weights(self) -> Array: ...


def find_phrase_candidates(
    phrases: Phrases, matrix: TermMatrix, siblings: SiblingClusters
) -> tuple[list[list[Candidate]], list[KeywordGetter]]:
    """Return two lists with an entry for each cluster: its phrase candidates, and its keywords."""
    shortlist_scores, title_fractions = _compute_shortlist_scores(phrases, matrix, siblings)
    keywords = _select_top_columns(shortlist_scores * (phrases.lengths == 1), N_KEYWORDS)
    # An identifier or a common word is a candidate only if most of the members' titles have it.
    is_common_word = (phrases.lengths == 1) & (phrases.words.salience[phrases.first_words] < 1)
    shortlist_scores *= _FACTOR_BY_FORM[phrases.forms] * (
        ~(phrases.is_identifier | is_common_word) | (title_fractions > 0.5)
    )
    # A long phrase that few titles have is a fragment of one page's heading or sentence.
    shortlist_scores *= (phrases.lengths <= _MAX_NON_TITLE_WORDS) | (
        title_fractions >= _MIN_TITLE_FRACTION
    )
    shortlists = _select_top_columns(shortlist_scores, _SHORTLIST_SIZE)
    phrase_ids = np.unique(np.array([phrase for row in shortlists for phrase in row], int))

    fits, lengths = _compute_phrase_fits(phrases, matrix, phrase_ids), phrases.lengths[phrase_ids]
    matches, coverage = siblings.compute_match(fits)
    scores = matches * _FACTOR_BY_FORM[phrases.forms[phrase_ids]] * _FACTOR_BY_LENGTH[lengths]
    non_title_factors = np.where(lengths == 1, _NON_TITLE_WORD_FACTOR, _NON_TITLE_PHRASE_FACTOR)
    scores *= non_title_factors + (1 - non_title_factors) * np.sqrt(title_fractions[:, phrase_ids])
    max_scores = shortlist_scores.max(axis=1, keepdims=True, initial=1e-9)
    scores *= (shortlist_scores[:, phrase_ids] / max_scores) ** _SHORTLIST_EXPONENT

    is_in_titles = (
        title_fractions[:, phrase_ids] >= np.where(lengths == 1, 2, 1) * _MIN_TITLE_FRACTION
    )

    statistics = np.stack([matches, scores, coverage, is_in_titles], axis=2)

    def build_candidates(cluster: int, shortlist: list[int]) -> list[Candidate]:
        is_member, columns = siblings.cluster_ids == cluster, phrase_ids.searchsorted(shortlist)
        rows = zip(shortlist, fits.T[columns], statistics[cluster, columns].tolist(), strict=True)
        # Items clustered by embeddings alone may share no phrase. The fallback is the first words
        # of the first member.
        get_fallback_text = partial(phrases.get_leading_text, int(is_member.argmax()))
        return [
            Candidate(partial(phrases.choose_surface_form, phrase, is_member), fit, *row)
            for phrase, fit, row in rows
        ] + [Candidate(get_fallback_text, np.zeros(len(fits)), 0, 0, 0)]

    candidates = [
        build_candidates(cluster, shortlist) for cluster, shortlist in enumerate(shortlists)
    ]
    return candidates, [partial(phrases.get_texts, row) for row in keywords]


def build_title_phrase_masks(phrases: Phrases) -> Array:
    """Return an (n_shared, n_items) mask of the titles that have each shared, name-like phrase."""
    in_title = phrases.prominence == Prominence.TITLE
    is_usable = np.bincount(phrases.entry_phrases[in_title], minlength=len(phrases)) > 1
    is_usable &= (phrases.get_word_table()[1].max(axis=1) == 1) & (phrases.forms == PhraseForm.NAME)
    is_counted = in_title & is_usable[phrases.entry_phrases]
    masks = np.zeros((is_usable.sum(), phrases.words.n_items), bool)
    masks[
        (np.cumsum(is_usable) - 1)[phrases.entry_phrases[is_counted]],
        phrases.entry_items[is_counted],
    ] = True
    return masks


def _compute_shortlist_scores(
    phrases: Phrases, matrix: TermMatrix, siblings: SiblingClusters
) -> tuple[Array, Array]:
    """Return approximate phrase scores, and the fraction of members' titles with each phrase.

    Both are (n_clusters, n_phrases). A score is high if the phrase and its words are frequent in
    that cluster and rare in the others.
    """
    in_title = phrases.prominence == Prominence.TITLE
    document_counts = _ColumnSums.from_entries(
        siblings, phrases.entry_items, phrases.entry_phrases, len(phrases)
    )
    title_counts = _ColumnSums.from_entries(
        siblings, phrases.entry_items[in_title], phrases.entry_phrases[in_title], len(phrases)
    )
    expected_fraction = document_counts.by_cluster.sum(axis=1, keepdims=True) / max(
        document_counts.overall.sum(), 1
    )

    (terms, salience), is_word = phrases.get_word_table(), phrases.lengths == 1
    n_columns = int(max(matrix.terms.max(initial=0), terms.max(initial=0))) + 1
    weights = _ColumnSums.from_entries(
        siblings, matrix.item_indices, matrix.terms, n_columns, matrix.weights
    )
    for term_sums, title_sums in zip(weights, title_counts, strict=True):
        term_sums[..., terms[is_word, 0]] += _TITLE_WORD_BONUS * title_sums[..., is_word]
    # Summing over the words ranks "Elton John" above "John".
    term_scores = weights.compute_distinctiveness(expected_fraction)
    word_scores = sum(
        term_scores[:, term] * word_salience
        for term, word_salience in zip(terms.T, salience.T, strict=True)
    )

    boosted_counts = _ColumnSums(
        document_counts.by_cluster + title_counts.by_cluster / 2,
        document_counts.overall + title_counts.overall / 2,
    )
    sizes = siblings.members.sum(axis=1, keepdims=True)
    return np.sqrt(
        boosted_counts.compute_distinctiveness(expected_fraction)
    ) * word_scores, title_counts.by_cluster / sizes


class _ColumnSums(NamedTuple):
    """The column sums of a sparse (n_items, n_columns) matrix.

    by_cluster: (n_clusters, n_columns) sums over each cluster's members.
    overall: (n_columns,) sums over all items in scope.
    """

    by_cluster: Array
    overall: Array

    @classmethod
    def from_entries(
        cls,
        siblings: SiblingClusters,
        rows: Array,
        columns: Array,
        n_columns: int,
        values: Array | float = 1,
    ) -> _ColumnSums:
        """Sum the COO entries `rows`, `columns` and `values` by the clusters of `siblings`."""
        values, cluster_ids = values * siblings.in_scope[rows], siblings.cluster_ids[rows]
        # Row 0 is for the items that are in no cluster.
        shape = siblings.cluster_ids.max() + 2, n_columns
        sums = np.bincount((cluster_ids + 1) * n_columns + columns, values, shape[0] * n_columns)
        table = sums.reshape(shape).astype(np.float32)
        return cls(table[1:], table.sum(axis=0))

    def compute_distinctiveness(self, expected_fraction: Array) -> Array:
        """Return `by_cluster`, weighted by how far each sum exceeds its share by chance.

        `expected_fraction` is (n_clusters, 1): each cluster's expected fraction of a column's sum.
        """
        fractions = self.by_cluster / (self.overall + 1e-9)
        return np.asarray(self.by_cluster * adjust_for_chance(fractions, expected_fraction))


def _compute_phrase_fits(phrases: Phrases, matrix: TermMatrix, phrase_ids: Array) -> Array:
    """Return the (n_items, len(phrase_ids)) fit of each item to each phrase, in [0, 1]."""
    terms, salience = phrases.get_word_table(phrase_ids)
    unique_terms, inverse = np.unique(terms, return_inverse=True)
    # The last row first absorbs all other terms, and then stands for optional words.
    has_word = np.zeros((len(unique_terms) + 1, phrases.words.n_items), bool)
    has_word[_lookup_indices(unique_terms, matrix.terms), matrix.item_indices] = True
    has_word[-1] = True
    has_all = has_word[np.where(salience, inverse.reshape(terms.shape), -1).T].all(axis=0).T
    is_word = phrases.lengths[phrase_ids] == 1
    fits = has_all * np.where(is_word, _FIT_BY_PROMINENCE[Prominence.TEXT], _BAG_OF_WORDS_FIT)
    (entries,) = (
        (columns := _lookup_indices(phrase_ids, phrases.entry_phrases)) < len(phrase_ids)
    ).nonzero()
    cells = phrases.entry_items[entries], columns[entries]
    fits[cells] = _FIT_BY_PROMINENCE[phrases.prominence[entries]]
    return np.asarray(fits)


def _lookup_indices(vocabulary: Array, values: Array) -> Array:
    """Return the index of each of `values` in `vocabulary`, or len(vocabulary) if it is absent.

    Both must hold small non-negative integers, because this builds a lookup table.
    """
    table = np.full(max(vocabulary.max(initial=0), values.max(initial=0)) + 1, len(vocabulary))
    table[vocabulary] = np.arange(len(vocabulary))
    return table.take(values)


def _select_top_columns(scores: Array, limit: int) -> list[list[int]]:
    """Return the columns of the top `limit` positive values in each row, highest first."""
    if not (limit := min(limit, scores.shape[1])):
        return [[] for _ in scores]
    rows = np.arange(len(scores))[:, None]
    top = np.argpartition(-scores, limit - 1, axis=1)[:, :limit]
    top = top[rows, np.argsort(-scores[rows, top], axis=1, kind="stable")]
    counts = (scores[rows, top] > 0).sum(axis=1)
    return [row[:count] for row, count in zip(top.tolist(), counts.tolist(), strict=True)]
