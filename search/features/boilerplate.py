"""Detection of sentences and site names that many results share, and that are uninformative."""

from typing import NamedTuple

import numpy as np

from indexer.analysis.analyzer import Tokens, WordClass
from indexer.analysis.tokenizer import Separator
from indexer.util.arrays import Array

_MIN_FORMULAIC_COUNT = 5
_MIN_BOILERPLATE_COUNT = 4
_MIN_BOILERPLATE_FRACTION = 0.4
_MIN_SITE_NAME_COUNT = 3
_MAX_NUMBERING_WORDS = 3  # words, as in "Chapter 7.1."


class BoilerplateMasks(NamedTuple):
    """Two (n_tokens,) masks of the tokens in repeated sentences.

    is_formulaic: the sentence is too common to supply a label.
    is_boilerplate: the sentence is too common to count in the similarity.
    """

    is_formulaic: Array
    is_boilerplate: Array


def find_boilerplate(tokens: Tokens, item_indices: Array, in_title: Array) -> BoilerplateMasks:
    """Find the sentences and title suffixes that many results repeat.

    `item_indices` and `in_title` are (n_tokens,): each token's result, and whether it is in a
    title.
    """
    starts_sentence = tokens.separators >= Separator.SENTENCE
    sentence_starts = np.flatnonzero(starts_sentence)
    if not len(sentence_starts):
        return BoilerplateMasks(np.empty(0, bool), np.empty(0, bool))
    # From here on, arrays have an entry for each sentence.
    item_indices, in_title = item_indices[sentence_starts], in_title[sentence_starts]
    n_results = len(tokens.bounds) - 1
    sentence_ids = _compute_sentence_ids(tokens, sentence_starts)
    document_frequencies = np.where(
        in_title, 1, _count_document_frequencies(sentence_ids, item_indices, n_results)
    )
    is_suffix = in_title & _is_title_suffix(tokens, sentence_starts, item_indices)
    is_site_name = is_suffix & (
        np.bincount(sentence_ids, is_suffix)[sentence_ids] >= _MIN_SITE_NAME_COUNT
    )

    is_formulaic = is_site_name | (document_frequencies >= _MIN_FORMULAIC_COUNT)
    is_boilerplate = is_site_name | (
        (document_frequencies >= _MIN_BOILERPLATE_COUNT)
        & (document_frequencies > _MIN_BOILERPLATE_FRACTION * n_results)
    )
    # A result without a unique sentence is a duplicate, and keeps its words so that it clusters
    # with its copies.
    has_own_text = np.bincount(item_indices, ~is_formulaic)[item_indices] > 0
    sentence_of_token = np.cumsum(starts_sentence) - 1
    return BoilerplateMasks(
        (is_formulaic & has_own_text)[sentence_of_token],
        (is_boilerplate & has_own_text)[sentence_of_token],
    )


def _compute_sentence_ids(tokens: Tokens, sentence_starts: Array) -> Array:
    """Return (n_sentences,) ids, equal for sentences with the same words apart from numbers."""
    # Hash each term multiplicatively, so that a sum of hashes identifies a bag of words.
    hashes = (tokens.terms.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    hashes ^= hashes >> np.uint64(29)
    hashes[tokens.word_classes == WordClass.NUMBER] = 0
    return np.unique(np.add.reduceat(hashes, sentence_starts), return_inverse=True)[1]


def _count_document_frequencies(sentence_ids: Array, item_indices: Array, n_results: int) -> Array:
    """Return the (n_sentences,) number of results that contain each sentence."""
    pairs = np.sort(sentence_ids * n_results + item_indices)
    distinct_pairs = pairs[np.diff(pairs, prepend=-1) > 0]
    return np.bincount(distinct_pairs // n_results)[sentence_ids]


def _is_title_suffix(tokens: Tokens, sentence_starts: Array, item_indices: Array) -> Array:
    """Return an (n_sentences,) mask of line-ending suffixes, such as "Acme" in "Prices | Acme"."""
    follows_another = tokens.separators[sentence_starts] == Separator.SENTENCE
    ends_line = np.append(tokens.separators[sentence_starts[1:]] == Separator.LINE, True)
    follows_numbering = (tokens.word_classes[sentence_starts - 1] == WordClass.NUMBER) & (
        sentence_starts - tokens.bounds[item_indices] <= _MAX_NUMBERING_WORDS
    )
    return np.asarray(follows_another & ends_line & ~follows_numbering)
