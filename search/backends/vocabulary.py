"""The vocabulary of the local index, for spelling correction and completion."""

from collections.abc import Iterator

import numpy as np

from indexer.analysis.analyzer import WordClass
from indexer.analysis.languages import fold_word
from indexer.analysis.tokenizer import Separator
from indexer.index.term_dictionary import decode_word_entry
from indexer.util.arrays import Array, select_top_k
from search.query.suggestions import MAX_SUGGESTIONS
from search.ranking.matches import Matcher

_MAX_SAMPLED_POSITIONS = 2_000
_MAX_CANDIDATE_WORDS = 40  # taken from the whole index, before the filters are applied


class IndexVocabulary:
    """Implements `Vocabulary` for the pages in the boolean mask `is_allowed`."""

    def __init__(self, matcher: Matcher, is_allowed: Array) -> None:
        self._index, self._matcher, self._is_allowed = matcher.index, matcher, is_allowed

    def count_pages(self, texts: list[str]) -> list[int]:
        matches = (
            self._matcher.match_phrase(text.split())
            if " " in text
            else self._matcher.match_word(text)
            for text in texts
        )
        return [
            sum(int(self._is_allowed[pages].sum()) for pages, _ in match.posting_lists)
            for match in matches
        ]

    def find_similar_words(self, word: str, max_edits: int) -> list[str]:
        from rapidfuzz import distance, process  # only misspelled queries need it

        word = fold_word(word)
        # An incomplete word is more likely than any typo, so it counts as half an edit.
        candidates = [
            (0.5, -count, spelling) for count, spelling in self._find_frequent_words(word)
        ]
        # A typo in the first letter is rare, except for an insertion or a transposition.
        for letter in {word[0], word[1]}:
            words = self._index.words.select_prefix(letter)
            forms = list(map(decode_word_entry, words.keys.tolist()))
            similar = process.extract(
                word,
                [folded for folded, _ in forms],
                scorer=distance.OSA.distance,
                score_cutoff=max_edits,
                limit=None,
            )
            candidates += [
                (edit_count, -words.values[index], forms[index][1])
                for _, edit_count, index in similar
            ]
        return [spelling for *_, spelling in sorted(candidates)[:_MAX_CANDIDATE_WORDS]]

    def find_completions(self, prefix: str) -> Iterator[str]:
        # The word list also keeps the words of removed pages, until the next full build.
        return (
            word for _, word in self._find_frequent_words(prefix) if self.count_pages([word])[0]
        )

    def has_completions(self, prefix: str) -> bool:
        return len(self._index.words.select_prefix(prefix)) > 0

    def find_next_words(self, previous_word: str, separator: int, prefix: str) -> list[str]:
        index = self._index
        if not (terms := self._matcher.get_terms(previous_word)):
            return []
        positions = max(map(index.get_positions, terms), key=len)
        tokens = positions[:: len(positions) // _MAX_SAMPLED_POSITIONS + 1] + 1
        tokens = tokens[tokens < len(index.tokens.separators)]
        tokens = tokens[
            (index.tokens.separators[tokens] == min(separator, Separator.SPACE))
            & (
                (index.tokens.word_classes[tokens] != int(WordClass.STOP))
                | (separator < Separator.SPACE)
            )
        ]
        tokens = tokens[
            np.isin(index.tokens.terms[tokens], index.terms.select_prefix(prefix).values)
        ]
        tokens = tokens[self._is_allowed[index.find_pages(tokens)]]
        _, first_indices, counts = np.unique(
            index.tokens.terms[tokens], return_index=True, return_counts=True
        )
        tokens = tokens[first_indices[select_top_k(counts, MAX_SUGGESTIONS)]]
        return [word.lower() for word in index.get_spellings(tokens)]

    def _find_frequent_words(self, prefix: str) -> list[tuple[int, str]]:
        """Return (frequency, spelling) for the most frequent words that start with `prefix`."""
        words = self._index.words.select_prefix(prefix)
        top = select_top_k(words.values, _MAX_CANDIDATE_WORDS)
        spellings = (decode_word_entry(entry)[1] for entry in words.keys[top].tolist())
        return list(zip(words.values[top].tolist(), spellings, strict=True))
