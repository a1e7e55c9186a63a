"""Groups pages that are translations of each other."""

import re
from collections import defaultdict
from collections.abc import Mapping

from indexer.navigation import Navigation
from indexer.structure.page_resolver import PageResolver

_LANGUAGE_CODE = re.compile(
    r"(?<=[/.])([a-z]{2})([-_](?:[a-z]{2}|hans|hant))?(?=[/.])", re.IGNORECASE
)


def find_translations(
    navigation: Mapping[str, Navigation], languages: Mapping[str, str], resolver: PageResolver
) -> dict[str, str]:
    """Map each page that has translations to the lowest URL in its group.

    Pages are translations if their URLs differ only in their language codes, or if they refer to
    each other with hreflang. `navigation` and `languages` are keyed by URL.
    """

    def get_alternates(url: str) -> set[str]:
        return {resolver[other] for other in navigation[url].alternates.values()} - {"", url}

    urls_by_pattern = defaultdict[str, list[str]](list)
    for url, language in languages.items():
        urls_by_pattern[_mask_language_code(url, language)].append(url)
    group_ids = {
        url: min(urls) for urls in urls_by_pattern.values() if len(urls) > 1 for url in urls
    }
    for url in sorted(languages.keys() - group_ids.keys()):
        # Some sites point every page to the other languages' home pages, so links must be mutual.
        if mutual := [other for other in get_alternates(url) if url in get_alternates(other)]:
            group_ids[url] = min(group_ids.get(other, other) for other in (url, *mutual))
    return group_ids


def has_language_in_url(url: str, language: str) -> bool:
    """Return whether the path of `url` contains the code `language`, as in /en/ or .en.html."""
    return bool(language) and _mask_language_code(url, language) != url


def _mask_language_code(url: str, language: str) -> str:
    """Return `url` with the language code in its path replaced by "*".

    A segment such as /it/ or /hr/ counts only if it equals the page's `language`. If `language` is
    empty, a code counts only if it has a region, as /pt-br/ does.
    """
    for code in _LANGUAGE_CODE.finditer(url, url.find("/", len("https://"))):
        if code[1].lower() == language or (not language and code[2]):
            return f"{url[: code.start()]}*{url[code.end() :]}"
    return url
