"""Language detection from stop words."""

from collections.abc import Sequence
from functools import cache
from itertools import repeat

import numpy as np
from whoosh.lang.stopwords import stoplists as snowball_stop_words

from indexer.analysis.languages import DEFAULT_LANGUAGE, get_common_words, get_stop_words
from indexer.util.arrays import Array

# The votes that determine a text's language regardless of the other texts' languages.
_MIN_CONFIDENT_VOTES = 2.5
_MAIN_LANGUAGE_BONUS = 0.4  # less than a stop word's vote, so it only breaks ties
_ENGLISH_PRIOR_COUNT = 1.5  # in texts, so that one outlier does not set the main language
# A long text contains a few foreign stop words by chance, so a second language needs more votes.
_MIN_SECOND_VOTES, _MIN_SECOND_SHARE = 6, 0.2


class LanguageVotes:
    """Language scores of texts. Each distinct stop word votes for the languages that list it."""

    def __init__(
        self,
        words: list[str],
        word_ids: Array,
        text_indices: Array,
        declared_languages: Sequence[str],
    ) -> None:
        """Count the votes of each text.

        `word_ids` and `text_indices` have shape (tokens,), and give each token's index in the
        folded `words` and the index of its text. `declared_languages` has a code or "" for each
        text.
        """
        self._declared_languages = declared_languages
        self._languages, row_by_word, table = _build_vote_table()
        word_rows = np.fromiter(map(row_by_word.get, words, repeat(0)), np.int64, len(words))
        used_rows, word_columns = np.unique(word_rows, return_inverse=True)
        self._has_word = np.zeros((len(declared_languages), len(used_rows)), np.float32)
        self._has_word[text_indices, word_columns[word_ids]] = 1
        self._table = table[used_rows]
        self._votes = self._has_word @ self._table
        self._is_confident = self._votes.max(axis=1) >= _MIN_CONFIDENT_VOTES

    def detect_languages(self) -> list[str]:
        """Return the declared or confidently detected languages, with the most frequent first."""
        text_counts = dict.fromkeys(self._languages, 0.0) | {DEFAULT_LANGUAGE: _ENGLISH_PRIOR_COUNT}
        winners = zip(self._votes.argmax(axis=1).tolist(), self._is_confident.tolist(), strict=True)
        for declared, (winner, is_confident) in zip(self._declared_languages, winners, strict=True):
            language = declared or (self._languages[winner] if is_confident else "")
            if language in text_counts:
                text_counts[language] += 1
        main = max(text_counts, key=text_counts.__getitem__)
        return [main, *(name for name, count in text_counts.items() if count and name != main)]

    def assign_languages(self, expected_languages: Sequence[str]) -> list[tuple[str, str]]:
        """Return the (primary, secondary) language of each text. The secondary may be "".

        A text with too few votes gets one of `expected_languages`, by default the first.
        """
        names, votes = np.array([*self._languages, ""]), self._votes
        is_winner = self._is_confident[:, None] & (votes == votes.max(axis=1, keepdims=True))
        biased_votes = votes + _MAIN_LANGUAGE_BONUS * (names[:-1] == expected_languages[0])
        first = np.where(
            is_winner | np.isin(names[:-1], expected_languages), biased_votes, -1
        ).argmax(axis=1)

        residual_votes = (self._has_word * (self._table.T[first] == 0)) @ self._table
        min_votes = np.maximum(_MIN_SECOND_VOTES, _MIN_SECOND_SHARE * votes.max(axis=1))
        second = np.where(
            residual_votes.max(axis=1) >= min_votes, residual_votes.argmax(axis=1), -1
        )
        return list(
            map(
                _resolve_languages,
                self._declared_languages,
                names[first].tolist(),
                names[second].tolist(),
                strict=True,
            )
        )


def _resolve_languages(declared: str, first: str, second: str) -> tuple[str, str]:
    """Return the (primary, secondary) languages, given a `declared` one and two detected ones."""
    # Partly translated pages are common, and English loses least from not being stemmed.
    if first == DEFAULT_LANGUAGE and second:
        first, second = second, first
    return (declared, first) if declared and declared != first else (first, second)


@cache
def _build_vote_table() -> tuple[list[str], dict[str, int], Array]:
    """Return the languages, each stop word's row index, and the (rows, languages) vote matrix.

    Row 0 is all zeros, and represents every other word.
    """
    import stopwordsiso  # slow to import, and not needed for queries

    languages = [DEFAULT_LANGUAGE, *sorted(stopwordsiso.langs() - {DEFAULT_LANGUAGE})]
    row_by_word: dict[str, int] = {}
    cells = []
    for column, language in enumerate(languages):
        words = get_stop_words(language)
        if language not in snowball_stop_words:
            # These lists are long and imprecise, and would match the nouns of English text.
            words = frozenset(word for word in words if len(word) <= 3 or not word.isascii())
            words -= get_common_words(DEFAULT_LANGUAGE)
        for word in sorted(words):
            if len(word) > 1 or not word.isascii():
                cells.append((row_by_word.setdefault(word, len(row_by_word) + 1), column))
    table = np.zeros((len(row_by_word) + 1, len(languages)), np.float32)
    table[tuple(np.transpose(cells))] = 1
    # A word that many languages share is weaker evidence for each.
    return (
        languages,
        row_by_word,
        table / np.sqrt(np.maximum(table.sum(axis=1, keepdims=True), 1)),
    )
