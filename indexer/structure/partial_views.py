"""Finds pages that show a part of another page: a filtered listing, or one branch of a thread."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from itertools import combinations, pairwise

from indexer.page import Page
from indexer.structure.word_sets import extract_word_set
from indexer.util.urls import parse_query_values, strip_query

type Query = frozenset[tuple[str, str]]
type Bigrams = set[tuple[str, str]]

_MIN_CONTAINMENT = 0.8
_MAX_ADDED_PARAMETERS = 3
_MAX_PARAMETERS = 12  # bounds the subsets that are tried for one URL


def find_partial_views(
    titles: Mapping[str, str], load_page: Callable[[str], Page]
) -> dict[str, str]:
    """Map each partial view to the page at the same path that it is a view of.

    `titles` has the title of each URL. The page that a view maps to may itself be a view.
    """
    urls_by_path = defaultdict[str, list[str]](list)
    for url in titles:
        urls_by_path[strip_query(url)].append(url)
    views: dict[str, str] = {}
    for urls in urls_by_path.values():
        if len(urls) > 1:
            urls.sort(key=lambda url: (len(url), url))
            queries = {url: frozenset(parse_query_values(url)) for url in urls}
            views |= _find_filtered_views(queries, titles)
            remaining = {url: query for url, query in queries.items() if url not in views}
            views.update(_find_excerpts(remaining, titles, load_page))
    return views


def _find_filtered_views(queries: Mapping[str, Query], titles: Mapping[str, str]) -> dict[str, str]:
    """Map the URLs that differ only in a multi-valued filter to the first of them.

    A parameter is such a filter if at least half of its values combine values that occur alone.
    """
    value_sets = defaultdict[str, set[Query]](set)
    for query in queries.values():
        for name in dict(query):
            value_sets[name].add(frozenset(pair for pair in query if pair[0] == name))
    filter_names = set[str]()
    for name, values in value_sets.items():
        singles = {pair for value in values if len(value) == 1 for pair in value}
        if sum(len(value) > 1 and value <= singles for value in values) >= len(singles) > 0:
            filter_names.add(name)
    views, originals = dict[str, str](), dict[Query, str]()
    for url, query in queries.items() if filter_names else ():
        original = originals.setdefault(
            frozenset(pair for pair in query if pair[0] not in filter_names), url
        )
        if original != url and _get_title_words(original, titles) <= extract_word_set(titles[url]):
            views[url] = original
    return views


def _find_excerpts(
    queries: Mapping[str, Query], titles: Mapping[str, str], load_page: Callable[[str], Page]
) -> Iterator[tuple[str, str]]:
    """Yield (view, original) where the view adds parameters and its text is in the original."""
    url_by_query = {query: url for url, query in reversed(list(queries.items()))}
    siblings = defaultdict[tuple[str, tuple[str, ...]], list[str]](list)
    for url, query in queries.items():
        names = sorted(dict(query))[:_MAX_PARAMETERS]
        for count in range(1, _MAX_ADDED_PARAMETERS + 1):
            for added_names in combinations(names, count):
                original = url_by_query.get(
                    frozenset(pair for pair in query if pair[0] not in added_names)
                )
                if original and _has_matching_title(url, original, titles):
                    siblings[original, added_names].append(url)
    for (original, _), urls in siblings.items():
        original_bigrams = _compute_bigrams(load_page(original))
        bigrams_by_url = {url: _compute_bigrams(load_page(url)) for url in urls}
        # What all the views share is their template, such as a link to the whole thread.
        template = set.intersection(*bigrams_by_url.values())
        for url, bigrams in bigrams_by_url.items():
            content = (bigrams - template) or bigrams
            if len(content & original_bigrams) > _MIN_CONTAINMENT * len(content):
                yield url, original


def _has_matching_title(url: str, original: str, titles: Mapping[str, str]) -> bool:
    words, original_words = _get_title_words(url, titles), _get_title_words(original, titles)
    if "?" in original:
        return original_words <= extract_word_set(titles[url])
    # A blog's front page contains its articles, such as `?p=5`, but they have their own titles.
    return words == original_words - _get_query_words(url)


def _get_title_words(url: str, titles: Mapping[str, str]) -> set[str]:
    """Return the words of the title that do not merely repeat the query."""
    return extract_word_set(titles[url]) - _get_query_words(url)


def _get_query_words(url: str) -> set[str]:
    return extract_word_set(" ".join(map(" ".join, parse_query_values(url))))


def _compute_bigrams(page: Page) -> Bigrams:
    """Return the adjacent words of each line. A line of one word is paired with ""."""
    lines = [line.split() for line in page.text.splitlines()]
    return {pair for words in lines for pair in pairwise(words if words[1:] else [*words, ""])}
