"""Recognizes links that add a value to a parameter, as the filters of a listing do."""

import re
from collections import Counter

from indexer.util.urls import parse_query_values, strip_query

_WORD = re.compile(r"[^\W_]+")


class QueryValueTracker:
    """The query values of the URLs that one crawl has admitted."""

    def __init__(self) -> None:
        self._value_sets: set[tuple[str, frozenset[tuple[str, str]]]] = set()
        self._word_sets: set[tuple[str, frozenset[tuple[str, str]]]] = set()

    def add_url(self, url: str) -> None:
        """Record the query values of `url`, which the crawl has admitted."""
        if "?" in url:
            self._value_sets.add((strip_query(url), frozenset(parse_query_values(url))))
            self._word_sets.add((strip_query(url), frozenset(_count_words(url))))

    def is_extension(self, url: str, source_url: str) -> bool:
        """Return whether `url` adds to the values of `source_url`, which has the same path.

        With an unusual separator, as in `red.blue`, the added value must have occurred alone.
        """
        words, source_words = _count_words(url), _count_words(source_url)
        if not (source_words and source_words < words):
            return False
        added_words = frozenset(words - source_words)
        return _is_list_extension(url, source_url) or (
            (strip_query(url), added_words) in self._word_sets
        )

    def is_permutation(self, url: str, source_url: str) -> bool:
        """Return whether `url` extends a list of `source_url` to values that were admitted."""
        values = parse_query_values(url)
        # A whole parameter that is repeated, as in `a=1&a=1`, is left to `max_variants`.
        is_repetition = "&" in url and len(set(values)) < len(values)
        is_admitted = (strip_query(url), frozenset(values)) in self._value_sets
        return is_admitted and not is_repetition and _is_list_extension(url, source_url)


def _is_list_extension(url: str, source_url: str) -> bool:
    """Return whether the query values of `url` are a strict superset of those of `source_url`.

    A `source_url` without query values has no extensions.
    """
    values, source_values = (
        Counter(parse_query_values(compared_url)) for compared_url in (url, source_url)
    )
    return bool(source_values) and source_values < values


def _count_words(url: str) -> Counter[tuple[str, str]]:
    """Count the (parameter name, word of its value) pairs in the query string of `url`."""
    pairs = parse_query_values(url)
    return Counter((name, word) for name, value in pairs for word in _WORD.findall(value))
