"""Chooses headings to replace a <title> that several different pages share."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from indexer.navigation import Navigation

_MIN_PAGE_COUNT = 3  # two pages often share a title legitimately


def choose_headings(
    titles: Mapping[str, str], navigations: Mapping[str, Navigation]
) -> dict[str, str]:
    """Map each page whose title does not distinguish it to a distinctive heading, if it has one.

    A heading is not distinctive if most pages with that title have it. If most of the site has the
    title, such a heading is the site name, so the next heading is tried. Otherwise the pages are
    versions of one page, and they keep their title.
    """
    urls_by_title = defaultdict[str, list[str]](list)
    for url, title in titles.items():
        urls_by_title[title].append(url)
    heading_by_url = {}
    for urls in urls_by_title.values():
        is_site_title = 2 * len(urls) > len(titles)
        if not is_site_title and len(urls) < _MIN_PAGE_COUNT:
            continue
        candidate_count = None if is_site_title else 1
        candidates = {url: navigations[url].headings[:candidate_count] for url in urls}
        page_counts = Counter(text for texts in candidates.values() for text in set(texts))
        for url, texts in candidates.items():
            if distinctive := [text for text in texts if 2 * page_counts[text] <= len(urls)]:
                heading_by_url[url] = distinctive[0]
    return heading_by_url
