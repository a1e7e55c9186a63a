"""Matches a query against the configured pins, which rank given pages first for given words."""

from collections.abc import Mapping, Sequence

from indexer.analysis.languages import fold_word
from indexer.util.urls import get_page_key, normalize_url
from search.query.clauses import BooleanQuery, PrefixQuery, get_query_words
from search.query.expansion import stem_words
from search.query.parser import split_lowercase_words

_MIN_PREFIX_LENGTH = 3  # for an incomplete word to trigger a pin


def find_pinned_ids(
    query: BooleanQuery, pins: Mapping[str, Sequence[str]], language: str
) -> list[str]:
    """Return the URLs or ids of the `pins` whose words are all in `query`, longest pin first.

    Words are compared by their stems in `language`, in any order.
    """
    incomplete_words = [
        clause.text
        for clause in query.should
        if isinstance(clause, PrefixQuery) and clause.typed_term
    ]
    query_stems = set(stem_words(get_query_words(query) + incomplete_words, language))
    prefixes = tuple(word for word in incomplete_words if len(word) >= _MIN_PREFIX_LENGTH)

    def is_in_query(word: str) -> bool:
        return fold_word(word).startswith(prefixes) or query_stems.issuperset(
            stem_words([word], language)
        )

    sorted_pins = sorted(
        ((split_lowercase_words(key), pages) for key, pages in pins.items()),
        key=lambda pin: -len(pin[0]),
    )
    matching_pins = (
        pages for words, pages in sorted_pins if words and all(map(is_in_query, words))
    )
    return list(dict.fromkeys(page for pages in matching_pins for page in pages))


def get_url_variants(pinned_id: str) -> list[str]:
    """Return the page ids that `pinned_id` may refer to.

    A configured URL may omit its scheme, trailing slash or index file.
    """
    urls = [pinned_id] if "://" in pinned_id else [f"https://{pinned_id}", f"http://{pinned_id}"]
    base_urls = (get_page_key(normalize_url(url) or url) for url in urls)
    return [
        pinned_id,
        *(base_url + suffix for base_url in base_urls for suffix in ("", "/", "/index.html")),
    ]
