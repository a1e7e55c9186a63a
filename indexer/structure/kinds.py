"""Heuristics that recognize listing pages, and files that are another page's source."""

from indexer.navigation import Navigation
from indexer.page import Page
from indexer.structure.word_sets import extract_word_set
from indexer.util.urls import get_file_name

_MIN_ENTRIES = 3
_MIN_LINKED_SHARE = 0.5  # of a listing's characters
_MIN_ENTRY_SHARE = 0.7  # of its lines, or of its headings
_MAX_ENTRY_LENGTH, _MAX_TEASER_LENGTH = 120, 700  # characters
_MIN_OVERLAP = 0.7  # of the words of the shorter of a page and its source
_MIN_SIZE_RATIO = 0.3


def is_listing(page: Page, navigation: Navigation, hidden_lines: list[int]) -> bool:
    """Return whether `page` mainly links to other pages, ignoring its `hidden_lines`.

    It does if its text is mostly links, if most headings are links above a short teaser, or if most
    lines are short and start with a link.
    """
    lines, hidden = page.text.split("\n"), set(hidden_lines)
    link_texts = {link.text for link in navigation.links if link.in_text and link.url != page.url}
    if len(link_texts) < _MIN_ENTRIES:
        return False
    visible_lines = [line for index, line in enumerate(lines) if index not in hidden]
    text_length = sum(map(len, visible_lines))
    # Boilerplate lines are mostly menus, so all their characters are counted as links.
    if (
        navigation.linked_characters - sum(len(lines[index]) for index in hidden_lines)
        >= _MIN_LINKED_SHARE * text_length
    ):
        return True
    headings = [lines[section.line] for section in page.sections if section.line not in hidden]
    teaser_count = sum(heading in link_texts for heading in headings)
    if (
        _has_enough_entries(teaser_count, len(headings))
        and text_length <= teaser_count * _MAX_TEASER_LENGTH
    ):
        return True
    first_words = {text.partition(" ")[0] for text in link_texts}
    entries = (line for line in visible_lines if len(line) <= _MAX_ENTRY_LENGTH)
    return _has_enough_entries(
        sum(line.partition(" ")[0] in first_words for line in entries), len(visible_lines)
    )


def is_source_of(download: Page, page: Page) -> bool:
    """Return whether the file `download` has mostly the same words as the `page` linking to it."""
    download_words, page_words = extract_word_set(download.text), extract_word_set(page.text)
    min_size, max_size = sorted((len(download_words), len(page_words)))
    # A generated page can be much longer than its source, but then has the same base name.
    has_same_name = (
        get_file_name(download.url).split(".")[0] == get_file_name(page.url).split(".")[0]
    )
    is_comparable = has_same_name or min_size >= _MIN_SIZE_RATIO * max_size
    return is_comparable and len(download_words & page_words) > _MIN_OVERLAP * min_size


def _has_enough_entries(entry_count: int, total: int) -> bool:
    """Return whether `entry_count` reaches both _MIN_ENTRIES and _MIN_ENTRY_SHARE of `total`."""
    return entry_count >= max(_MIN_ENTRIES, _MIN_ENTRY_SHARE * total)
