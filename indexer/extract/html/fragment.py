"""Reads text that contains markup, such as a record's field or another engine's snippet."""

import warnings

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from bs4.element import NavigableString, PageElement

from indexer.extract.document import Document, Source
from indexer.extract.html.mentions import escape_tag_mentions
from indexer.extract.html.sections import format_section_marker, get_heading_level, split_sections
from indexer.extract.media_types import BLOCK_TAGS, RUBY_ANNOTATION_TAGS

# Beautiful Soup warns about input that resembles a URL or a file name, as a snippet may.
warnings.filterwarnings("ignore", category=UnusualUsageWarning, module=__name__)


def read_fragment(source: Source) -> Document:
    """Return the text and sections of an HTML fragment. Tags that prose mentions are kept."""
    soup = BeautifulSoup(escape_tag_mentions(source.decode_plain_text()), "html.parser")
    for element in soup.find_all(["nav", *RUBY_ANNOTATION_TAGS]):
        element.extract()
    # Without block-level tags, the text's own line breaks separate the blocks.
    keeps_line_breaks = not any(map(_is_block, soup.descendants))
    parts = []
    for node in soup.descendants:
        if _is_block(node) or _is_block(node.previous_sibling):
            parts.append("\n")
        if isinstance(node, Tag):
            parts.append(_get_tag_prefix(node))
        elif type(node) is NavigableString:  # its subclasses are comments, scripts and styles
            parts.append(node if keeps_line_breaks else node.replace("\n", " "))
    lines, sections = split_sections("".join(parts))
    alt_texts = (str(image["alt"]).split() for image in soup.find_all("img", alt=True))
    side_texts = tuple(dict.fromkeys(" ".join(words) for words in alt_texts if words))
    return Document("html", "", "\n".join(lines), sections=tuple(sections), side_texts=side_texts)


def _get_tag_prefix(tag: Tag) -> str:
    """Return the text to emit for `tag`: a marker for a heading, a space for a cell, or ""."""
    if (level := get_heading_level(tag.name)) and tag.get_text().strip():
        return format_section_marker(level, str(tag.get("id", "")))
    return " " if tag.name in ("td", "th") else ""


def _is_block(node: PageElement | None) -> bool:
    return isinstance(node, Tag) and node.name in BLOCK_TAGS
