"""Finds the compound words that contain a word, in languages that concatenate nouns."""

from functools import cache

import numpy as np

from indexer.index.term_dictionary import TermDictionary, encode_key

_MIN_REMAINDER_LENGTH = 3  # of a compound, beyond the word that it contains


class CompoundFinder:
    def __init__(self, terms: TermDictionary) -> None:
        self._terms = terms
        self._get_language_terms = cache(self._filter_by_language)

    def find_by_stem(self, stem: str, language_mark: str) -> list[int]:
        """Return the ids of the compounds that start with `stem`, or end with it and its mark.

        For example, the stem of Versicherung finds Fahrradversicherung.
        """
        terms, stem_key = self._get_language_terms(language_mark), encode_key(stem + language_mark)
        (suffix_indices,) = np.strings.endswith(terms.keys, stem_key).nonzero()
        candidates = (
            TermDictionary(terms.keys[suffix_indices], terms.values[suffix_indices]),
            terms.select_prefix(stem),
        )
        min_length = len(stem_key) + _MIN_REMAINDER_LENGTH
        return [
            term
            for group in candidates
            for term in group.values[np.strings.str_len(group.keys) >= min_length].tolist()
        ]

    def find_by_katakana(self, word: str) -> list[int]:
        """Return the ids of the katakana terms that contain `word`.

        Katakana writes "package manager" as one word, which a search for either part should find.
        """
        katakana = self._terms.select_prefix_range("\u30a1", "\u30ff")
        return list(katakana.values[np.strings.find(katakana.keys, encode_key(word)) >= 0].tolist())

    def _filter_by_language(self, language_mark: str) -> TermDictionary:
        """Return the terms that end with `language_mark`."""
        has_mark = np.strings.endswith(self._terms.keys, encode_key(language_mark))
        return TermDictionary(self._terms.keys[has_mark], self._terms.values[has_mark])
