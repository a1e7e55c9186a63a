"""Resolves a URL to the page of the site that it refers to."""

from collections.abc import Iterable, Mapping

from indexer.util.urls import get_page_key

_MAX_ALIAS_HOPS = 10


class PageResolver(dict[str, str]):
    """Maps any URL to the URL of its searchable page, or to "" if it has none.

    Lookups follow aliases, ignore a trailing slash or an index file name, and are cached.
    """

    def __init__(self, page_urls: Iterable[str], aliases: Mapping[str, str]) -> None:
        """`aliases` maps each redirect to its target, and each duplicate to its original."""
        super().__init__((url, url) for url in page_urls)
        self._aliases = aliases
        self._by_key = {get_page_key(url): url for url in self}

    def __missing__(self, url: str) -> str:
        target = url
        for _ in range(_MAX_ALIAS_HOPS):
            if target not in self:
                target = self._aliases.get(target, target)
        self[url] = page_url = self.get(target) or self._by_key.get(get_page_key(target), "")
        return page_url
