"""Spelling correction of query strings, for any backend."""

import re
from collections.abc import Container, Iterable, Mapping
from itertools import compress, pairwise

from indexer.analysis.fields import FACETS
from indexer.analysis.languages import normalize_case
from indexer.analysis.tokenizer import is_unspaced, tokenize_text
from search.query.clauses import BooleanQuery, get_query_words
from search.query.vocabulary import Vocabulary

MAX_CORRECTED_WORDS = 5
_MIN_WORD_LENGTH, _MIN_TWO_EDIT_LENGTH = 4, 7
_MAX_CONTEXT_CANDIDATES = 5
_MIN_SPLIT_LENGTH = 3
# A word on this few pages may be an indexed typo, if a variant is this many times as frequent.
_MAX_RARE_PAGE_COUNT, _MIN_FREQUENCY_RATIO = 2, 10
_MIN_RARE_WORD_LENGTH = 6  # shorter words have valid variants: form and from, later and latter
_FILTER_OR_EXCLUSION = re.compile(
    rf'(?i:\b(?:{"|".join(FACETS)}|like):(?:"[^"]*"|\S*)|\btitle:)|(?:(?<!\S)-|\bNOT )\S+'
)


def strip_filters_and_exclusions(query_text: str) -> str:
    """Return `query_text` with a space in place of each filter, field prefix and exclusion."""
    return _FILTER_OR_EXCLUSION.sub(" ", query_text)


def correct_spelling(
    query_text: str,
    query: BooleanQuery,
    vocabulary: Vocabulary,
    protected_words: Container[str] = (),
) -> str | None:
    """Return `query_text` with its misspelled words corrected, or None if it has none.

    `query` is the parsed `query_text`. A word may be misspelled if it occurs in at most
    `_MAX_RARE_PAGE_COUNT` pages. Words in `protected_words` are never corrected.
    """
    words = [
        word
        for word in dict.fromkeys(get_query_words(query))
        if _is_correctable(word) and word not in protected_words
    ]
    counts = zip(words, vocabulary.count_pages(words), strict=True)
    rare_words = [(word, count) for word, count in counts if count <= _MAX_RARE_PAGE_COUNT]
    previous_words = {word: previous for previous, word in pairwise(get_query_words(query))}
    corrections = {
        word: _find_correction(word, count, previous_words.get(word, ""), vocabulary)
        for word, count in rare_words[:MAX_CORRECTED_WORDS]
    }
    return _apply_corrections(query_text, corrections) if any(corrections.values()) else None


def _is_correctable(word: str) -> bool:
    return len(word) >= _MIN_WORD_LENGTH and word.isalpha() and not is_unspaced(word)


def _find_correction(
    word: str, page_count: int, previous_word: str, vocabulary: Vocabulary
) -> str | None:
    """Return the most likely correction of `word`, which is on `page_count` pages, or None.

    Prefer a correction that follows `previous_word` in some page.
    """
    if not page_count:
        splits = (
            f"{word[:index]} {word[index:]}" for index in range(_MIN_SPLIT_LENGTH, len(word) - 2)
        )
        similar_words = vocabulary.find_similar_words(
            word, 1 if len(word) < _MIN_TWO_EDIT_LENGTH else 2
        )
        candidates, min_page_count = [*splits, *similar_words], 1
    elif len(word) >= _MIN_RARE_WORD_LENGTH:
        candidates, min_page_count = (
            list(_generate_typo_variants(word)),
            _MIN_FREQUENCY_RATIO * page_count,
        )
    else:
        return None
    counts = zip(candidates, vocabulary.count_pages(candidates), strict=True)
    accepted = [candidate for candidate, count in counts if count >= min_page_count]
    if previous_word and len(accepted) > 1:
        in_context = vocabulary.count_pages(
            [f"{previous_word} {candidate}" for candidate in accepted[:_MAX_CONTEXT_CANDIDATES]]
        )
        accepted = [*compress(accepted, in_context), *accepted]
    return next(iter(accepted), None)


def _generate_typo_variants(word: str) -> Iterable[str]:
    """Return `word` with a letter doubled, undoubled or transposed, or the wrong one doubled."""
    undoubled = re.sub(r"(.)\1", r"\1", word)
    doubled = (base[: n + 1] + base[n:] for base in {word, undoubled} for n in range(1, len(base)))
    swapped = (word[:n] + word[n + 1] + word[n] + word[n + 2 :] for n in range(1, len(word) - 1))
    return sorted({undoubled, *doubled, *swapped} - {word})


def _apply_corrections(query_text: str, corrections: Mapping[str, str | None]) -> str:
    """Return `query_text` with `corrections` applied, except in its filters and exclusions."""
    tokens = tokenize_text(query_text)
    syntax_spans = [range(*match.span()) for match in _FILTER_OR_EXCLUSION.finditer(query_text)]
    for index in reversed(range(len(tokens.spellings))):
        start, word = tokens.starts[index], corrections.get(normalize_case(tokens.spellings[index]))
        if word and not any(start in span for span in syntax_spans):
            # A sign or a field must apply to both halves of a word that is split.
            needs_quotes = " " in word and query_text[:start].endswith(("+", ":"))
            query_text = (
                query_text[:start]
                + (f'"{word}"' if needs_quotes else word)
                + query_text[tokens.ends[index] :]
            )
    return query_text
