"""Boosts the pages that spell the query's words exactly as the query does."""

import re

import numpy as np

from indexer.analysis.languages import normalize_case
from indexer.analysis.tokenizer import tokenize_text
from indexer.util.arrays import Array
from search.ranking.matches import Matcher
from search.ranking.positions import find_tokens_in_spans

_MAX_QUERY_WORDS = 5  # a longer query is not a lookup of a name
_MAX_OCCURRENCES = 40  # that are checked, for each term and page
_LEADING_SYMBOLS, _TRAILING_SYMBOLS = re.compile(r"(?<!\S)[._#@$]+$"), re.compile(r"[_#+]+(?!\S)")
_LOWER_CASE = np.frombuffer(bytes(range(256)).lower(), np.uint8)
_EXACT_MATCH_BOOST = 0.4  # for a page that has the exact spelling of every word


def compute_exact_match_boosts(matcher: Matcher, query_text: str, pages: Array) -> Array:
    """Return for each of `pages` a relative score boost for spelling words as `query_text` does.

    Index terms cannot distinguish drucken from drücken, or .NET from net.
    """
    index, query_words, page_order = matcher.index, tokenize_text(query_text), np.argsort(pages)
    word_indices = [
        n
        for n, word in enumerate(query_words.spellings)
        if not matcher.is_stop_word(normalize_case(word))
    ]
    boosts = np.zeros(len(pages))
    if len(word_indices) > _MAX_QUERY_WORDS:
        return boosts
    starts, ends = (
        column[pages[page_order]] for column in (index.pages.first_tokens, index.pages.end_tokens)
    )
    text = np.frombuffer(index.pages.text.buffer, np.uint8)
    for word_index in word_indices:
        word = query_words.spellings[word_index]
        before = _LEADING_SYMBOLS.search(query_text, 0, query_words.starts[word_index])
        after = _TRAILING_SYMBOLS.match(query_text, query_words.ends[word_index])
        prefix, suffixed_word = before[0] if before else "", word + (after[0] if after else "")
        hits = find_tokens_in_spans(
            index, matcher.get_terms(normalize_case(word)), starts, ends, _MAX_OCCURRENCES
        )
        page_indices = starts.searchsorted(hits, "right") - 1
        spelling = np.frombuffer((prefix + suffixed_word).encode(), np.uint8)
        byte_offsets = (
            index.pages.text.bounds[pages[page_order[page_indices]]] + index.tokens.starts[hits]
        )
        page_bytes = text.take(
            byte_offsets[:, None] + np.arange(len(spelling)) - len(prefix), mode="clip"
        )
        if word[1:] == word[1:].lower():  # ignore case if only the initial is a capital
            page_bytes, spelling = _LOWER_CASE[page_bytes], _LOWER_CASE[spelling]
        is_same = (page_bytes == spelling).all(axis=1) & (
            index.tokens.lengths[hits] == len(word.encode())
        )
        boosts[page_order[page_indices[is_same]]] += _EXACT_MATCH_BOOST / len(word_indices)
    return boosts
