"""Converts texts to token arrays.

The index, the similarities and the labels all use this analysis.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from itertools import compress, count, repeat
from string import ascii_lowercase

import numpy as np

from indexer.analysis.language_detection import LanguageVotes
from indexer.analysis.languages import (
    compute_stems,
    fold_words,
    get_common_words,
    get_text_stop_words,
    normalize_case_all,
)
from indexer.analysis.tokenizer import Separator, tokenize_text
from indexer.util.arrays import Array


class WordClass(IntEnum):
    """The category of a word, by how informative it is about a topic."""

    CONTENT = 0
    COMMON = 1
    NUMBER = 2
    STOP = 3


#: The weight of a word in text similarity, indexed by its WordClass.
SALIENCE = np.array([1.0, 0.5, 0.5, 0.0], np.float32)


@dataclass(frozen=True)
class Tokens:
    """The concatenated tokens of several texts. Text i has the tokens `bounds[i]:bounds[i + 1]`.

    The other arrays have shape (tokens,): each token's term id, byte offset, length in bytes,
    preceding Separator and WordClass.
    """

    bounds: Array
    terms: Array
    starts: Array  # offsets into the UTF-8 encoding of the concatenated texts
    lengths: Array
    separators: Array
    word_classes: Array

    def compute_text_indices(self) -> Array:
        """Return the index of the text that contains each token, of shape (tokens,)."""
        return np.repeat(np.arange(len(self.bounds) - 1), np.diff(self.bounds))


@dataclass(frozen=True)
class Analysis:
    """The analysis of a batch of texts. A *form* is one spelling in one language.

    text: the texts in UTF-8, each followed by a newline.
    text_bounds: (texts + 1,) the byte offset of each text in `text`.
    expected_languages: the candidate languages for short texts, most likely first.
    languages: the language of each text.
    terms: the vocabulary that `tokens.terms` indexes.
    forms: (tokens,) each token's index into the three `form_` lists.
    form_spellings, form_words, form_languages: each form's original spelling, folded spelling and
        language.
    """

    text: bytes
    text_bounds: Array
    expected_languages: list[str]
    languages: list[str]
    tokens: Tokens
    terms: list[str]
    forms: Array
    form_spellings: list[str]
    form_words: list[str]
    form_languages: list[str]


def analyze_texts(
    texts: Sequence[str],
    declared_languages: Sequence[str] | None = None,
    stemmer: Callable[[list[str], str], list[str]] = compute_stems,
    expected_languages: Sequence[str] | None = None,
) -> Analysis:
    """Tokenize, fold and stem `texts`, and classify their words.

    `declared_languages` has a language code for each text, or "" to detect it. A text that is too
    short for detection gets one of `expected_languages`, which default to those detected in the
    batch. `stemmer` maps folded words and their language to terms.
    """
    joined_text = "\n".join([*texts, ""])
    tokenized = tokenize_text(joined_text)
    spellings, spelling_ids = _assign_ids(tokenized.spellings)
    text_bounds = np.cumsum([0, *(len(text) + 1 for text in texts)])
    bounds = tokenized.starts.searchsorted(text_bounds)
    encoded, starts, ends = joined_text.encode(errors="replace"), tokenized.starts, tokenized.ends
    if len(encoded) > len(joined_text):
        # Map character offsets to byte offsets: each non-continuation byte starts a character.
        offsets = np.flatnonzero(np.frombuffer(encoded + b" ", np.uint8) & 0xC0 != 0x80)
        starts, ends, text_bounds = offsets[starts], offsets[ends], offsets[text_bounds]

    words = fold_words(spellings)
    text_indices = np.repeat(np.arange(len(texts)), np.diff(bounds))
    # Parts of dotted names and identifiers do not vote: "com" in example.com is not Portuguese.
    is_voting = (tokenized.separators != Separator.DOT) & (
        tokenized.separators != Separator.UNDERSCORE
    )
    declared_languages = declared_languages or [""] * len(texts)
    votes = LanguageVotes(
        words, spelling_ids[is_voting], text_indices[is_voting], declared_languages
    )
    expected_languages = list(expected_languages or votes.detect_languages())
    languages = votes.assign_languages(expected_languages)

    language_pairs, language_ids = _assign_ids(languages)
    form_keys = language_ids[text_indices] * len(words) + spelling_ids
    is_form_used = np.zeros((len(language_pairs), len(words)), bool)
    is_form_used.ravel()[form_keys] = True
    forms = np.cumsum(is_form_used.ravel())[form_keys] - 1
    form_spellings: list[str] = []
    form_words, form_languages, stems = [], [], []
    word_classes = [np.empty(0, np.uint8)]
    for (language, second_language), row in zip(language_pairs, is_form_used, strict=True):
        is_selected = row.tolist()
        folded = list(compress(words, is_selected))
        selected_spellings = list(compress(spellings, is_selected))
        form_spellings += selected_spellings
        form_words += folded
        form_languages += [language] * len(folded)
        stems += stemmer(folded, language)
        word_classes.append(
            _classify_words(
                normalize_case_all(selected_spellings),
                _get_class_by_word(language, second_language),
            )
        )
    terms, term_ids = _assign_ids(stems)

    tokens = Tokens(
        bounds=bounds,
        terms=term_ids[forms],
        starts=starts,
        lengths=(ends - starts).astype(np.uint8),
        separators=tokenized.separators,
        word_classes=np.concatenate(word_classes)[forms],
    )
    return Analysis(
        text=encoded,
        text_bounds=text_bounds,
        expected_languages=expected_languages,
        languages=[language for language, _ in languages],
        tokens=tokens,
        terms=terms,
        forms=forms,
        form_spellings=form_spellings,
        form_words=form_words,
        form_languages=form_languages,
    )


def _assign_ids[Key](keys: list[Key]) -> tuple[list[Key], Array]:
    """Return the distinct `keys` in order of first occurrence, and each key's index among them."""
    id_by_key: dict[Key, int] = defaultdict(count().__next__)
    ids = np.fromiter(map(id_by_key.__getitem__, keys), np.int64, len(keys))
    return list(id_by_key), ids


def _classify_words(words: list[str], class_by_word: dict[str, int]) -> Array:
    """Return the WordClass of each of `words`: NUMBER, its `class_by_word` entry, or CONTENT."""
    word_classes = np.fromiter(map(class_by_word.get, words, repeat(0)), np.uint8, len(words))
    word_classes[np.fromiter(map(str.isdigit, words), bool, len(words))] = WordClass.NUMBER
    return word_classes


@lru_cache(100)
def _get_class_by_word(language: str, second_language: str) -> dict[str, int]:
    """Map the common words of `language` and the stop words of both languages to their class."""
    # A single letter is searchable, as in "vitamin C", but is not informative about a topic.
    stop = get_text_stop_words(language, second_language).union(ascii_lowercase)
    common = dict.fromkeys(get_common_words(language), WordClass.COMMON.value)
    return common | dict.fromkeys(stop, WordClass.STOP.value)
