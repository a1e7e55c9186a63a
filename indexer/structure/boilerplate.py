"""Detects a site's boilerplate: menus, footers and notices that are not marked up as navigation.

A page's content must stay searchable however many pages repeat it, so repetition alone is not
sufficient. A line is hidden only if it is a menu, or if it is at the start or end of pages that
each have enough unique text.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile

from indexer.navigation import Navigation
from indexer.page import Page

MIN_PAGES = 5
MIN_SHARE, MIN_SHARE_FOR_NOTICE = 0.2, 0.6
# Pages with a lower ratio of unique text to shared text are versions of one page.
MIN_UNIQUE_TEXT_RATIO = 0.5

_MENU_SEPARATOR = re.compile(r" [|·•»›] ")
_MAX_MENU_ITEM_LENGTH = 30
_MIN_LINKED_SHARE = 0.75  # of a menu's letters; the current page's item is often not a link
_NUMBER = re.compile(r"\b\d+\b")


@dataclass(frozen=True)
class Template:
    """The boilerplate strings of a site.

    `menus` are hidden anywhere in a page, and `notices` only at its start or end. `menu_items` are
    lines that consist of one link. One may be a tag, so it is hidden only next to another.
    """

    menus: frozenset[str]
    menu_items: frozenset[str]
    notices: frozenset[str]
    descriptions: frozenset[str]
    side_texts: frozenset[str]

    def find_hidden_lines(self, page: Page, navigation: Navigation) -> list[int]:
        """Return the sorted indices of the boilerplate lines of `page`, or [] if all lines are."""
        if not (self.menus or self.menu_items or self.notices):
            return []
        lines, headings = page.text.split("\n"), {section.line for section in page.sections}
        item_indices = {
            index for index, line in enumerate(lines) if line in self.menu_items
        } - headings
        hidden = {index for index, line in enumerate(lines) if line in self.menus} - headings
        hidden |= {
            index
            for index in item_indices
            if index - 1 in item_indices or index + 1 in item_indices
        }

        def is_template(index: int) -> bool:
            return index in hidden or (lines[index] in self.notices and lines[index] != page.title)

        if not navigation.is_text_marked:
            for indices_from_edge in (range(len(lines)), reversed(range(len(lines)))):
                hidden.update(list(takewhile(is_template, indices_from_edge)))
        return sorted(hidden) if len(hidden) < len(lines) else []


def detect_template(sample: Sequence[tuple[Page, Navigation]]) -> Template:
    """Return the boilerplate that the pages in `sample` share."""
    pages = [page for page, _ in sample]
    # Pages whose titles differ only in numbers, such as versions of a page, count as one.
    keys = [_NUMBER.sub("", page.title) for page in pages]
    if len(set(keys)) < MIN_PAGES:  # the site numbers its pages, or gives them all one title
        keys = [page.id for page in pages]

    def find_frequent(strings_by_page: Iterable[Iterable[str]], min_share: float) -> frozenset[str]:
        """Return the strings that occur on at least `min_share` of the pages, and MIN_PAGES."""
        pages_by_string = defaultdict[str, set[str]](set)
        for key, strings in zip(keys, strings_by_page, strict=True):
            for string in strings:
                pages_by_string[string].add(key)
        min_page_count = max(MIN_PAGES, min_share * len(set(keys)))
        return frozenset(
            string
            for string, page_keys in pages_by_string.items()
            if len(page_keys) >= min_page_count
        )

    lines = [set(page.text.split("\n")) for page in pages]
    line_counts = Counter(line for page_lines in lines for line in page_lines)
    min_line_count = max(MIN_PAGES, MIN_SHARE * len(set(keys)))
    repeated = [
        {line for line in page_lines if line_counts[line] >= min_line_count} for page_lines in lines
    ]
    navigations = [navigation for _, navigation in sample]
    menus = find_frequent(map(_find_menu_lines, repeated, navigations, strict=True), MIN_SHARE)
    menu_items = menus & {link.text for navigation in navigations for link in navigation.links}
    frequent_lines = find_frequent(repeated, MIN_SHARE_FOR_NOTICE)
    possible_tags = menu_items - frequent_lines
    return Template(
        menus=menus - possible_tags,
        menu_items=menu_items,
        notices=find_frequent(_find_notice_candidates(pages, frequent_lines, menus), MIN_SHARE),
        descriptions=find_frequent(([page.description] for page in pages), MIN_SHARE),
        side_texts=find_frequent((page.side_texts for page in pages), MIN_SHARE),
    )


def _find_menu_lines(lines: set[str], navigation: Navigation) -> list[str]:
    """Return those of `lines` that are mostly link text, or short items between separators."""
    texts = {link.text for link in navigation.links if link.in_text} if lines else set()

    def is_menu(line: str) -> bool:
        items = _MENU_SEPARATOR.split(line)
        # Within marked-up main text, such a line is more likely a grammar rule or a table row.
        if (
            not navigation.is_text_marked
            and len(items) > 2
            and max(map(len, items)) <= _MAX_MENU_ITEM_LENGTH
        ):
            return True
        unlinked_text = line
        for text in sorted(
            (text for text in texts if text in line), key=lambda text: (-len(text), text)
        ):
            unlinked_text = unlinked_text.replace(text, "")
        return _count_letters(unlinked_text) < (1 - _MIN_LINKED_SHARE) * _count_letters(line)

    return list(filter(is_menu, lines))


def _find_notice_candidates(
    pages: list[Page], frequent_lines: frozenset[str], menus: frozenset[str]
) -> list[set[str]]:
    """Return each page's `frequent_lines` other than `menus`.

    The set is empty for a page that has too little unique text: see MIN_UNIQUE_TEXT_RATIO.
    """
    if not frequent_lines:
        return [set() for _ in pages]
    # Numbers are ignored: "Version 2" is not unique if other pages have "Version 1".
    patterns = [set(_NUMBER.sub("", page.text).split("\n")) for page in pages]
    pattern_counts = Counter(pattern for page_patterns in patterns for pattern in page_patterns)
    candidates = []
    for page, page_patterns in zip(pages, patterns, strict=True):
        lines = page.text.split("\n")
        shared = frequent_lines.intersection(lines) - menus
        shared_size = sum(map(len, shared - {lines[section.line] for section in page.sections}))
        unique_size = sum(
            len(line)
            for line in page_patterns
            if pattern_counts[line] < MIN_SHARE_FOR_NOTICE * len(pages)
        )
        candidates.append(
            set(shared) if unique_size >= MIN_UNIQUE_TEXT_RATIO * shared_size else set()
        )
    return candidates


def _count_letters(text: str) -> int:
    return sum(map(str.isalpha, text))
