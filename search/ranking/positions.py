"""Finds the token positions of terms, phrases and exact spellings."""

from collections.abc import Set

import numpy as np

from indexer.analysis.languages import fold_word
from indexer.analysis.tokenizer import Separator
from indexer.index.reader import Index
from indexer.util.arrays import Array, compute_membership_mask, concatenate_ranges


def find_phrase_starts(
    index: Index, terms_by_word: list[list[int]], separators: list[int] | None, within: Array | None
) -> Array:
    """Return the ascending token positions where a phrase starts, from its rarest word's postings.

    `terms_by_word` has the alternative term ids of each word. `separators`, if given, must be
    exactly those between the words. `within`, if given, restricts the search to these ascending
    pages.
    """
    if not all(terms_by_word):
        return np.empty(0, np.int64)
    frequencies = [sum(map(index.count_positions, terms)) for terms in terms_by_word]
    rarest, *others = sorted(range(len(terms_by_word)), key=frequencies.__getitem__)
    if within is None:
        position_lists = [index.get_positions(term) for term in terms_by_word[rarest]]
    else:
        spans = index.pages.first_tokens[within], index.pages.end_tokens[within]
        position_lists = [find_tokens_in_spans(index, terms_by_word[rarest], *spans)]
    starts = np.concatenate(position_lists, dtype=np.int64) - rarest
    if len(position_lists) > 1:
        starts.sort(kind="stable")  # which merges sorted runs in linear time
    if not others:
        return starts
    last_start = len(index.tokens.terms) - len(terms_by_word)
    starts = starts[starts.searchsorted(0) : starts.searchsorted(last_start, "right")]
    # The rarest word is checked too, since its positions include the words that contain it.
    for offset in (*others, rarest):
        starts = starts[
            compute_membership_mask(index.tokens.terms[offset:].take(starts), terms_by_word[offset])
        ]
    for offset in range(1, len(terms_by_word)):
        gaps = index.tokens.separators[offset:].take(starts)
        starts = starts[
            gaps == separators[offset - 1] if separators else gaps < int(Separator.LINE)
        ]
    return starts


def find_tokens_in_spans(
    index: Index, terms: list[int], starts: Array, ends: Array, max_per_span: int | None = None
) -> Array:
    """Return the ascending positions of `terms` in the ascending token spans [`starts`, `ends`).

    `max_per_span` limits the number of positions for each term in each span.
    """
    spans, position_lists = np.array([starts, ends], np.int32), [np.empty(0, np.int32)]
    for term in terms:
        positions = index.get_positions(term)
        low, high = positions.searchsorted(spans)
        position_lists.append(
            positions[
                concatenate_ranges(
                    low, high if max_per_span is None else np.minimum(high, low + max_per_span)
                )
            ]
        )
    return np.sort(np.concatenate(position_lists))


def find_tokens_by_spelling(index: Index, terms: Array, words: Set[str]) -> Array:
    """Return the ascending positions of `terms` whose folded spelling is in `words`.

    "Subscription" has the same term as "subscript", but must not match *script.
    """
    tokens = np.concatenate([np.empty(0, np.int32), *map(index.get_positions, terms.tolist())])
    spellings = index.get_spellings(tokens)
    matching_spellings = {spelling for spelling in set(spellings) if fold_word(spelling) in words}
    return np.sort(
        tokens[np.fromiter(map(matching_spellings.__contains__, spellings), bool, len(tokens))]
    )
