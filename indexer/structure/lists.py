"""Finds the named link lists that contain each page, such as a tag page or a "Guides" section."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping

from indexer.navigation import Navigation
from indexer.page import Page
from indexer.structure.page_resolver import PageResolver
from indexer.structure.titles import strip_page_number

MAX_LISTS = 4  # for one page

_MIN_ENTRIES = 3
_MAX_SITE_SHARE = 0.6  # of the site's pages
_MAX_MIXED_ENTRIES, _MIN_DIRECTORY_SHARE = 60, 0.9
_MAX_LISTS_PER_HEADING = 2  # a more frequent heading, such as "See also", is not a name
_LIST_NAME = re.compile(r"(?=.*[^\W\d]{2}).{2,60}")  # excludes index letters, years and sentences
# A few words that do not end a sentence.
_CAPTION = re.compile(r"(?:[^\s\d]+ ){0,4}[^\s\d]*[^\s\d.]")
_WHOLE_PAGE = ""


class LinkLists:
    """Collects link lists. An entry is a line that starts with a link.

    Each entry belongs to the list of the heading above it, and to the list of its whole page.
    """

    def __init__(self, resolver: PageResolver) -> None:
        self._resolver = resolver
        self._entries = defaultdict[tuple[str, str], set[str]](set)  # by page and heading

    def add_page(self, page: Page, navigation: Navigation, hidden_lines: list[int]) -> None:
        """Collect the list entries of `page`, ignoring its `hidden_lines`."""
        url_by_text = {
            link.text: self._resolver[link.url] for link in navigation.links if link.in_text
        }
        text_lengths = defaultdict[str, set[int]](set)  # link text lengths, by first word
        for text, url in url_by_text.items():
            if text and url not in ("", page.id):
                text_lengths[text.partition(" ")[0]].add(len(text))
        headings, hidden = {section.line for section in page.sections}, set(hidden_lines)
        heading, has_unmarked_headings = _WHOLE_PAGE, len(headings) <= 1
        for index, line in enumerate(page.text.split("\n")):
            lengths = (
                sorted(text_lengths.get(line.partition(" ")[0], ())) if index not in hidden else ()
            )
            if entry := next(
                filter(None, (url_by_text.get(line[:n]) for n in reversed(lengths))), ""
            ):
                self._entries[page.id, heading].add(entry)
                self._entries[page.id, _WHOLE_PAGE].add(entry)
            elif index in headings or (
                has_unmarked_headings and line not in url_by_text and _CAPTION.fullmatch(line)
            ):
                heading = _WHOLE_PAGE if line in page.title else line

    def get_names_by_page(
        self, titles: Mapping[str, str], home_url: str
    ) -> dict[str, tuple[str, ...]]:
        """Map each page to the names of up to MAX_LISTS lists that contain it, shortest first.

        `titles` maps each URL to its title without the site name.
        """
        heading_counts = Counter(
            heading for (_, heading), urls in self._entries.items() if len(urls) >= _MIN_ENTRIES
        )
        # The pages of a paginated list, such as "News" and "News, 2", are merged.
        lists = defaultdict[str, set[str]](set)
        for (page, heading), urls in self._entries.items():
            name = heading.rstrip(":") or strip_page_number(titles[page])
            if (
                heading_counts[heading] <= _MAX_LISTS_PER_HEADING
                if heading
                else name != titles.get(home_url)
            ):
                lists[name] |= urls
        names = defaultdict[str, list[str]](list)
        for name, urls in sorted(lists.items(), key=lambda item: len(item[1])):
            if _LIST_NAME.fullmatch(name) and _is_topical_list(urls, len(titles), home_url):
                for url in urls:
                    names[url].append(name)
        return {url: tuple(list_names[:MAX_LISTS]) for url, list_names in names.items()}


def _is_topical_list(urls: set[str], page_count: int, home_url: str) -> bool:
    """Return whether a list of `urls` is likely to be about one subject.

    A long list is assumed to be a general index, unless nearly all of its entries are in one
    directory that does not contain `home_url`. `page_count` is the size of the site.
    """
    if not _MIN_ENTRIES <= len(urls) <= _MAX_SITE_SHARE * page_count:
        return False
    ((directory, count),) = Counter(url.rpartition("/")[0] for url in urls).most_common(1)
    has_own_directory = count > _MIN_DIRECTORY_SHARE * len(urls) and not home_url.startswith(
        f"{directory}/"
    )
    return len(urls) <= _MAX_MIXED_ENTRIES or has_own_directory
