"""Extraction of the phrases that several items share, or that an author uses as a name."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from clustering.partition import Array

MAX_PHRASE_WORDS = 5

_MAX_SURFACE_FORMS = 5
_MAX_ACRONYM_LENGTH = 4
_HASH_BASE = np.uint64(0x9E3779B97F4A7C15)


class PhraseForm(IntEnum):
    """How complete a phrase is, judged by its boundaries in its best occurrence."""

    FRAGMENT = 0
    PHRASE = 1  # between a stop word and another or punctuation: "in a remote branch."
    NAME = 2  # at the end of a title, heading or link text


class Prominence(IntEnum):
    """The field in which a word occurs, in ascending order of importance."""

    TEXT = 0
    HEADING = 1
    LINK_TEXT = 2
    TITLE = 3


@dataclass(frozen=True)
class LabelWords:
    """The concatenated words of all items. Every array is (n_words,).

    item_indices: the item that contains the word, ascending.
    terms: a small term id, shared by all inflections of a word.
    salience: how informative the word is, in [0, 1]. A label needs a salient word.
    prominence: the word's Prominence.
    can_start, can_end: whether a phrase may start, or end, with the word.
    can_continue: whether a phrase may extend to the word from the previous one.
    start_forms, end_forms: the best PhraseForm of a phrase that starts, or ends, with the word.
    is_code: whether the word is part of an identifier.
    get_text: returns the source text from one word index to another, inclusive.
    """

    n_items: int
    item_indices: Array
    terms: Array
    salience: Array
    prominence: Array
    can_start: Array
    can_end: Array
    can_continue: Array
    start_forms: Array
    end_forms: Array
    is_code: Array
    get_text: Callable[[int, int], str]


class Phrases:
    """An inverted index of the phrases in `words`.

    first_words, lengths: (n_phrases,) start and word count of one occurrence of each phrase.
    forms: (n_phrases,) best PhraseForm of each phrase.
    is_identifier: (n_phrases,) whether the phrase contains code.
    entry_phrases, entry_items, prominence: (n_entries,), for each pair of a phrase and an item that
        contains it.
    """

    def __init__(self, words: LabelWords) -> None:
        self.words = words
        starts, lengths, keys = _find_occurrences(words)
        # Item indices ascend within each length, so a stable sort keeps each phrase's items in
        # order.
        order = np.argsort(keys, kind="stable")
        starts, lengths, keys = starts[order], lengths[order], keys[order]
        forms = np.minimum(words.start_forms[starts], words.end_forms[starts + lengths - 1])
        item_indices = words.item_indices[starts]
        is_new_phrase = np.diff(keys, prepend=keys[:1] + np.uint64(1)) != 0
        entries = np.flatnonzero(is_new_phrase | (np.diff(item_indices, prepend=-1) != 0))
        entry_phrases = np.cumsum(is_new_phrase[entries]) - 1
        forms = np.maximum.reduceat(forms, np.flatnonzero(is_new_phrase))
        is_kept_phrase = (np.bincount(entry_phrases) > 1) | (forms == PhraseForm.NAME)
        is_kept_entry = is_kept_phrase[entry_phrases]

        self.prominence = np.maximum.reduceat(words.prominence[starts], entries)[is_kept_entry]
        self.forms, entries = forms[is_kept_phrase], entries[is_kept_entry]
        self.entry_phrases = np.cumsum(is_new_phrase[entries]) - 1
        self.entry_items = item_indices[entries]
        self._starts = starts[entries]
        self._bounds = np.append(np.flatnonzero(is_new_phrase[entries]), len(entries))
        self.first_words = self._starts[self._bounds[:-1]]
        self.lengths = lengths[entries][self._bounds[:-1]]
        code_counts = np.append(0, np.cumsum(words.is_code))
        self.is_identifier = (
            code_counts[self.first_words + self.lengths] > code_counts[self.first_words]
        )

    def __len__(self) -> int:
        return len(self.first_words)

    def get_word_table(self, phrase_ids: Array | slice = slice(None)) -> tuple[Array, Array]:
        """Return the terms and salience of the phrases' words, as (n_selected, MAX_PHRASE_WORDS).

        The salience is 0 past the end of a phrase.
        """
        offsets, first = np.arange(MAX_PHRASE_WORDS), self.first_words[phrase_ids][:, None]
        word_indices = np.minimum(first + offsets, len(self.words.terms) - 1)
        in_phrase = offsets < self.lengths[phrase_ids][:, None]
        return self.words.terms[word_indices], self.words.salience[word_indices] * in_phrase

    def get_texts(self, phrase_ids: list[int]) -> list[str]:
        """Return the source text of the first occurrence of each phrase."""
        starts = self.first_words[phrase_ids]
        return list(
            map(self.words.get_text, starts, starts + self.lengths[phrase_ids] - 1, strict=True)
        )

    def get_leading_text(self, item_index: int) -> str:
        """Return up to MAX_PHRASE_WORDS words of an item, starting at its first salient word."""
        words = self.words
        first, end = words.item_indices.searchsorted([item_index, item_index + 1]).tolist()
        first = last = next((word for word in range(first, end) if words.salience[word]), end)
        while last + 1 < min(end, first + MAX_PHRASE_WORDS) and words.can_continue[last + 1]:
            last += 1
        while last > first and not words.can_end[last]:
            last -= 1
        return words.get_text(first, last) if first < end else ""

    def choose_surface_form(self, phrase_id: int, is_member: Array) -> str:
        """Return the most frequent text among a phrase's most prominent occurrences.

        Prefer the items in the (n_items,) mask `is_member`, and text that is not all uppercase.
        """
        entries = slice(self._bounds[phrase_id], self._bounds[phrase_id + 1])
        starts = self._starts[entries]
        rank = (
            2 * len(Prominence) * is_member[self.entry_items[entries]]
            + self.words.prominence[starts]
        )
        last = int(self.lengths[phrase_id]) - 1
        counts = Counter(
            self.words.get_text(start, start + last)
            for start in starts[rank == rank.max()][:_MAX_SURFACE_FORMS].tolist()
        )
        return max(counts, key=lambda text: (not _is_all_caps(text), counts[text]))


def _is_all_caps(text: str) -> bool:
    """Return whether `text` is uppercase and too long to be an acronym."""
    return text.isupper() and len(text) > _MAX_ACRONYM_LENGTH


def _find_occurrences(words: LabelWords) -> tuple[Array, Array, Array]:
    """Return the (n_occurrences,) start, word count and term hash of each candidate phrase."""
    terms = words.terms.astype(np.uint64) + np.uint64(1)
    # A word that occurs once is in no shared phrase.
    is_usable = (np.bincount(words.terms)[words.terms] > 1) | (words.prominence > Prominence.TEXT)
    can_extend = np.append(words.can_continue & is_usable, False)
    starts = np.flatnonzero(words.can_start & is_usable)
    keys = terms[starts]
    occurrences = []
    for length in range(1, MAX_PHRASE_WORDS + 1):
        is_complete = words.can_end[starts + length - 1]
        occurrences.append(
            (starts[is_complete], np.full(is_complete.sum(), length), keys[is_complete])
        )
        is_extended = can_extend[starts + length]
        starts = starts[is_extended]
        keys = keys[is_extended] * _HASH_BASE + terms[starts + length]
    starts, lengths, keys = (np.concatenate(column) for column in zip(*occurrences, strict=True))
    return starts, lengths, keys
