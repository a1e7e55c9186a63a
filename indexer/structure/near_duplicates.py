"""Detects near duplicates: versions of a page, print views and untranslated copies."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from indexer.page import Page
from indexer.structure.partial_views import find_partial_views
from indexer.structure.translations import has_language_in_url
from indexer.util.urls import get_page_key, strip_query, strip_scheme

_NUMBERED_VERSION = re.compile(r"v?\d+(\.(\d+|x))+|v\d+")
_LATEST_NAMES, _UNRELEASED_NAMES = (
    ("latest", "stable", "current"),
    ("dev", "devel", "next", "master", "main"),
)
_EXTENSION = re.compile(r"(/.*)\.\w+$")
_MIN_JACCARD_SIMILARITY = 0.8
_MAX_COMPARISONS = 50  # for each page; a site may give all of its pages one title


class _VersionedPath(NamedTuple):
    """The host and path segments of a URL, and the segment that is a version, or ""."""

    segments: list[str]
    version: str

    @property
    def unversioned_segments(self) -> list[str]:
        return [segment for segment in self.segments if segment != self.version]


def find_copies(titles: Mapping[str, str], load_page: Callable[[str], Page]) -> dict[str, str]:
    """Map the URL of each near duplicate to that of its original, which is not a duplicate.

    `titles` has the title of each URL, and `load_page` returns the page at a URL.
    """
    views = find_partial_views(titles, load_page)
    whole_pages = {url: title for url, title in titles.items() if url not in views}
    originals = views | _find_near_duplicates(whole_pages, load_page)
    for url in views:
        while originals[url] in originals:
            originals[url] = originals[originals[url]]
    return originals


def _find_near_duplicates(
    titles: Mapping[str, str], load_page: Callable[[str], Page]
) -> dict[str, str]:
    """Map each version or near duplicate to its original. Only equal titles are compared."""
    urls_by_title = defaultdict[str, list[str]](list)
    for url, title in titles.items():
        # "Manual 2.1" and "Manual 3.0" count as the same title if the URLs have a version segment.
        is_versioned = _parse_versioned_path(url).version
        urls_by_title[re.sub(r"\s*\bv?\d+(\.\d+)+", "", title) if is_versioned else title].append(
            url
        )
    return {
        copy: original
        for title, urls in urls_by_title.items()
        if title and len(urls) > 1
        for copy, original in _match_duplicates(
            map(load_page, sorted(urls, key=lambda url: _get_preference_key(load_page(url))))
        )
    }


def _match_duplicates(pages: Iterable[Page]) -> Iterator[tuple[str, str]]:
    """Yield (duplicate id, original id) pairs. `pages` must be sorted with the preferred first."""
    originals = deque[tuple[Page, set[tuple[str, str]]]](maxlen=_MAX_COMPARISONS)
    for page in pages:
        bigrams = set(pairwise(page.text.split()))
        for original, original_bigrams in originals:
            if _is_other_version(page.url, original.url) or (
                _has_similar_path(page.url, original.url)
                and len(bigrams & original_bigrams)
                > _MIN_JACCARD_SIMILARITY * len(bigrams | original_bigrams)
            ):
                yield page.id, original.id
                break
        else:
            originals.append((page, bigrams))


def _is_other_version(url: str, other_url: str) -> bool:
    """Return whether the two URLs differ only in their version segment."""
    path, other_path = _parse_versioned_path(url), _parse_versioned_path(other_url)
    is_same_query = url.partition("?")[2] == other_url.partition("?")[2]
    return (
        path.version != other_path.version
        and is_same_query
        and (path.unversioned_segments == other_path.unversioned_segments)
    )


def _has_similar_path(url: str, other_url: str) -> bool:
    """Return whether the paths differ only in a directory or a suffix, as /da/a and /en/a do."""
    segments, other_segments = (
        _parse_versioned_path(url).segments,
        _parse_versioned_path(other_url).segments,
    )
    shorter, longer = sorted(("/".join(segments), "/".join(other_segments)), key=len)
    return segments[-1] == other_segments[-1] or longer.startswith(_EXTENSION.sub(r"\1", shorter))


def _get_preference_key(page: Page) -> tuple[object, ...]:
    """Return a sort key that puts the preferred original first.

    It prefers the latest version, then a URL that contains the page's language, then the shortest
    URL.
    """
    version = _parse_versioned_path(page.url).version
    numbers = [-int(number[:9]) for number in re.findall(r"\d+", version)]
    age = 0 if not version or version in _LATEST_NAMES else 2 if version in _UNRELEASED_NAMES else 1
    return (
        age,
        [*numbers, 1],
        not has_language_in_url(page.url, page.language),
        len(page.url),
        page.url,
    )


def _parse_versioned_path(url: str) -> _VersionedPath:
    segments = get_page_key(strip_scheme(strip_query(url))).split("/")
    # The last segment is not a version: /releases/1.2/ is a page about a version.
    versions = (
        segment
        for segment in segments[1:-1]
        if segment in _LATEST_NAMES + _UNRELEASED_NAMES or _NUMBERED_VERSION.fullmatch(segment)
    )
    return _VersionedPath(segments, next(versions, ""))
