"""Suggests completions of a query's last word, for any backend."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, islice

from indexer.analysis.fields import FACETS
from indexer.analysis.languages import (
    DEFAULT_LANGUAGE,
    fold_word,
    get_common_words,
    get_text_stop_words,
    normalize_case,
)
from indexer.analysis.tokenizer import Separator, is_unspaced, split_words
from search.query.clauses import BooleanQuery
from search.query.parser import MAX_QUERY_CHARACTERS, parse_query_string
from search.query.vocabulary import Vocabulary

MAX_SUGGESTIONS = 8

_INCOMPLETE_FILTER = re.compile(rf"(?<![^\s(-])({'|'.join(FACETS)}):(\S*)$", re.IGNORECASE)


def suggest_completions(
    query_text: str,
    facets: Mapping[str, Sequence[str]],
    get_vocabulary: Callable[[BooleanQuery], Vocabulary | None],
) -> list[str]:
    """Return copies of `query_text` with its last word or filter value completed.

    `facets` has each facet's values, by descending page count. `get_vocabulary` returns the
    vocabulary of the pages that pass a query's filters, or None if there is none.
    """
    if len(query_text) > MAX_QUERY_CHARACTERS:
        return []
    if filter_match := _INCOMPLETE_FILTER.search(query_text):
        value_prefix, facet_values = (
            filter_match[2].lstrip('"').casefold(),
            facets.get(filter_match[1].lower(), ()),
        )
        values = (
            f'"{value}"' if " " in value else value
            for value in facet_values
            if value.casefold().startswith(value_prefix)
        )
        return [
            query_text[: filter_match.start(2)] + value for value in islice(values, MAX_SUGGESTIONS)
        ]
    words, separators = split_words(query_text[-100:])
    if not words or not query_text.endswith(words[-1]):
        return []
    head, prefix = query_text.removesuffix(words[-1]), fold_word(words[-1])
    vocabulary = get_vocabulary(parse_query_string(head))
    language = next(iter(facets.get("lang", ())), DEFAULT_LANGUAGE)
    if vocabulary is None:
        return []
    candidates: Iterable[str] = (
        vocabulary.find_next_words(normalize_case(words[-2]), separators[-1], prefix)
        if words[1:]
        else []
    )
    if separators[-1] >= Separator.SPACE or (not candidates and is_unspaced(words[-1])):
        # Suggest a common word only if it follows the previous word in a page: not "how to upon".
        stop_words = get_text_stop_words(language)
        frequent_words = get_common_words(language) if words[1:] else ()
        completions = (
            word for word in vocabulary.find_completions(prefix) if word not in stop_words
        )
        candidates = chain(candidates, (word for word in completions if word not in frequent_words))
    return [head + word for word in islice(_iterate_distinct(candidates), MAX_SUGGESTIONS)]


def _iterate_distinct(words: Iterable[str]) -> Iterable[str]:
    seen = set()
    for word in words:
        if word not in seen:
            seen.add(word)
            yield word
