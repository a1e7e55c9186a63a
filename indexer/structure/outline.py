"""Finds each page's ancestors in its site's hierarchy.

The evidence is, in order of priority: an Up link, breadcrumbs, the page's position in its own menu,
another page's table of contents, and the directories of its URL. A page gets no ancestors rather
than wrong ones.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from itertools import accumulate
from urllib.parse import unquote

from indexer.navigation import Breadcrumb, Navigation
from indexer.structure.page_resolver import PageResolver
from indexer.util.urls import FILE_SCHEME, get_page_key, strip_query

MAX_DEPTH = 12

_PAGE_EXTENSIONS = ("", ".html", ".htm", ".php")


def get_directory_ancestors(url: str) -> list[Breadcrumb]:
    """Return the directories above the file at `url`, each with a URL that has no page."""
    root, *names, _ = url.removeprefix(FILE_SCHEME).split("/")
    _, *urls = accumulate(
        names, lambda parent, name: f"{parent}/{name}", initial=FILE_SCHEME + root
    )
    ancestors = [
        Breadcrumb(unquote(name), directory_url)
        for name, directory_url in zip(names, urls, strict=True)
    ]
    return ancestors[:MAX_DEPTH]


class Outline:
    def __init__(
        self,
        navigation: Mapping[str, Navigation],
        titles: Mapping[str, str],
        resolver: PageResolver,
        home_url: str,
    ) -> None:
        """`navigation` and `titles` are keyed by URL. The titles exclude the site name."""
        self._navigation, self._titles, self._resolver = navigation, titles, resolver
        self._home_url = resolver[home_url]
        self._root_directory = strip_query(home_url).rpartition("/")[0]
        self._contents_parents = self._find_contents_parents()

    def find_ancestors(self, url: str) -> list[Breadcrumb]:
        """Return up to MAX_DEPTH ancestors of the page at `url`, from the root down.

        Each one's URL is that of a page of the site, or empty.
        """
        path: list[Breadcrumb] = []
        seen = {url}
        while len(path) < MAX_DEPTH:
            ancestors, is_complete = self._find_direct_ancestors(url)
            if is_complete or not ancestors:
                return (ancestors + path)[-MAX_DEPTH:]
            if (url := ancestors[0].url) in seen:  # the parent links form a cycle
                return []
            seen.add(url)
            path = ancestors + path
        return path

    def _find_direct_ancestors(self, url: str) -> tuple[list[Breadcrumb], bool]:
        """Return (all ancestors of `url`, True), or ([its parent], False) if only that is known."""
        navigation = self._navigation[url]
        if (up := self._resolver[navigation.up]) and up != url:
            return [self._make_breadcrumb(up)], False
        breadcrumbs = self._resolve_breadcrumbs(navigation.breadcrumbs, url)
        # Some sites' breadcrumbs are always just "Home > This page", which is uninformative.
        if any(crumb.url != self._home_url for crumb in breadcrumbs):
            return breadcrumbs, True
        if menu_path := self._resolve_breadcrumbs(navigation.menu_path, url):
            return menu_path, True
        if parent := self._contents_parents.get(url) or self._find_directory_page(url):
            return [self._make_breadcrumb(parent)], False
        return breadcrumbs, True

    def _resolve_breadcrumbs(self, crumbs: list[Breadcrumb], url: str) -> list[Breadcrumb]:
        """Return the `crumbs` above `url`, resolved to the site's pages, without external ones."""
        resolved = []
        for crumb in crumbs:
            page = self._resolver[crumb.url]
            if page == url or (not page and crumb.title == self._titles[url]):
                break
            if page:
                resolved.append(Breadcrumb(crumb.title or self._titles[page], page))
            elif crumb.title and (
                not crumb.url or crumb.url.startswith(f"{self._root_directory}/")
            ):
                resolved.append(Breadcrumb(crumb.title))
        return resolved

    def _find_contents_parents(self) -> dict[str, str]:
        """Map each page to its parent in the site's tables of contents, if that is unambiguous.

        Only links whose text matches the target's title count. An index or a news list also nests
        links, but uses other texts.
        """
        parents = defaultdict[str, set[str]](set)
        for navigation in self._navigation.values():
            for parent, child in navigation.contents:
                if self._matches_title(parent) and self._matches_title(child):
                    parents[self._resolver[child.url]].add(self._resolver[parent.url])
        return {
            url: min(parent_urls) for url, parent_urls in parents.items() if len(parent_urls) == 1
        }

    def _matches_title(self, link: Breadcrumb) -> bool:
        """Return whether every word of the text of `link` occurs in its target's title."""
        title = self._titles.get(self._resolver[link.url], "")
        words, title_words = (
            set(re.findall(r"[^\W\d]+", text.casefold())) for text in (link.title, title)
        )
        return bool(words) and words <= title_words

    def _find_directory_page(self, url: str) -> str:
        """Return the page of the nearest directory above `url` and below the site root, or ""."""
        directory = get_page_key(strip_query(url))
        while (directory := directory.rpartition("/")[0]).startswith(f"{self._root_directory}/"):
            pages = (self._resolver[directory + extension] for extension in _PAGE_EXTENSIONS)
            if page := next((page for page in pages if page not in ("", url, self._home_url)), ""):
                return page
        return ""

    def _make_breadcrumb(self, url: str) -> Breadcrumb:
        return Breadcrumb(self._titles[url], url)
