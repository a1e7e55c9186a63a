"""Reads plain text, and joins hard-wrapped lines into paragraphs."""

import re
from collections.abc import Iterator

from indexer.extract.document import Document, Source, normalize_lines

_MIN_WRAP_WIDTH, _MAX_WRAP_WIDTH = 20, 160  # in characters
# A fraction of the longest line. In a proportional font, full lines differ in character count.
_FULL_LINE_FRACTION = 0.8
_LIST_ITEM = re.compile(r"[-*•–▪◦]\s|\d{1,3}[.)]\s")
_SENTENCE_ENDS = tuple(".!?:。！？")


def read_plain_text(source: Source) -> Document:
    """Return a document with one line per paragraph. Blank lines separate paragraphs."""
    paragraphs = re.split(r"\n\s*\n", source.decode_plain_text())
    return Document("txt", "", "\n".join(normalize_lines(paragraphs)))


def unwrap_lines(lines: list[str]) -> list[str]:
    """Return one string per paragraph, by joining the `lines` that word wrapping split.

    `lines` must be non-blank, with collapsed whitespace.
    """
    return list(map(" ".join, _iter_paragraphs(lines)))


def _iter_paragraphs(lines: list[str]) -> Iterator[list[str]]:
    """Yield the lines of each paragraph."""
    wrap_width = max((len(line) for line in lines if len(line) <= _MAX_WRAP_WIDTH), default=0)
    paragraph: list[str] = []
    for line in lines:
        if paragraph and not _is_continuation(paragraph[-1], line, wrap_width):
            yield paragraph
            paragraph = []
        paragraph.append(line)
    if paragraph:
        yield paragraph


def _is_continuation(previous_line: str, line: str, wrap_width: int) -> bool:
    """Return whether `line` continues the paragraph of `previous_line`."""
    if _LIST_ITEM.match(line) or previous_line.endswith(_SENTENCE_ENDS):
        return False
    if line[0].islower():
        return len(previous_line) >= _MIN_WRAP_WIDTH
    # A capital may start a paragraph, so require that this word did not fit on the previous line.
    next_word = line.partition(" ")[0]
    is_full = len(previous_line) + 1 + len(next_word) > _FULL_LINE_FRACTION * wrap_width
    return is_full and 2 * _MIN_WRAP_WIDTH <= len(previous_line) <= wrap_width
