"""Extracts the title, headings and paragraphs of a PDF."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from math import hypot
from typing import Any, NamedTuple

from indexer.extract.dates import parse_first_date
from indexer.extract.document import (
    MAX_CHARACTERS,
    MAX_TITLE_CHARACTERS,
    Document,
    Source,
    UnreadableError,
    collapse_whitespace,
    normalize_lines,
)
from indexer.extract.plain_text import unwrap_lines
from indexer.extract.titles import choose_title
from indexer.page import PAGE_LEVEL, Section

_MIN_HEADING_SIZE_RATIO = 1.15  # relative to the font size of the body text
_MAX_HEADING_CHARACTERS = 200
_MAX_HEADING_LEVEL = 6
# PDFium inserts one of these characters where it has joined two lines at a hyphen.
_LINE_BREAK_IN_WORD = re.compile("(?<=[\x02\ufffe])")
_HYPHENATED_WORD = re.compile(r"\b(\w++)[\x02\ufffe] (\w+)")


class _Line(NamedTuple):
    text: str
    font_size: float
    page_number: int


def read_pdf(source: Source) -> Document:
    import pypdfium2  # slow to import, and most sites have no PDF

    try:
        with pypdfium2.PdfDocument(source.body) as pdf:
            metadata, printed_lines = pdf.get_metadata_dict(), list(_iter_printed_lines(pdf))
    except pypdfium2.PdfiumError, UnicodeError:
        raise UnreadableError("a damaged or encrypted PDF") from None
    lines, sections = _build_paragraphs(printed_lines)
    lines = _dehyphenate_words("\n".join(lines)).split("\n")
    title = choose_title(metadata.get("Title"), lines, sections)
    return Document(
        filetype="pdf",
        title=title[:MAX_TITLE_CHARACTERS],
        text="\n".join(lines),
        sections=tuple(sections),
        description=collapse_whitespace(metadata.get("Subject")),
        published=parse_first_date(metadata.get("CreationDate", "").removeprefix("D:")[:8]),
        modified=parse_first_date(metadata.get("ModDate", "").removeprefix("D:")[:8]),
    )


def _iter_printed_lines(pdf: Any) -> Iterator[_Line]:
    """Yield the non-blank lines of `pdf`, until a page ends beyond `MAX_CHARACTERS`."""
    character_count = 0
    for page_number, page in enumerate(pdf, 1):
        text_page, start = page.get_textpage(), 0
        for line in text_page.get_text_range().split("\r\n"):
            font_size = _get_font_size(text_page, start + len(line) - len(line.lstrip()))
            yield from (
                _Line(text, font_size, page_number)
                for text in normalize_lines(_LINE_BREAK_IN_WORD.split(line))
            )
            start += len(line) + len("\r\n")
        page.close()
        if (character_count := character_count + start) > MAX_CHARACTERS:
            return


def _get_font_size(text_page: Any, text_index: int) -> float:
    """Return the rendered font size of the character at `text_index`.

    Some programs set all text in size 1, and scale it with a transformation matrix.
    """
    from pypdfium2 import raw

    character_index, matrix = (
        raw.FPDFText_GetCharIndexFromTextIndex(text_page, text_index),
        raw.FS_MATRIX(),
    )
    raw.FPDFText_GetMatrix(text_page, character_index, matrix)
    return float(
        round(raw.FPDFText_GetFontSize(text_page, character_index) * hypot(matrix.c, matrix.d), 1)
    )


def _build_paragraphs(printed_lines: list[_Line]) -> tuple[list[str], list[Section]]:
    """Return one line per paragraph or heading, and a section per heading and page break.

    Text in a larger font than the most common one is a heading. The largest font is level 1.
    """
    character_counts = Counter[float]()
    for line in printed_lines:
        character_counts[line.font_size] += len(line.text)
    body_size = max(character_counts, key=character_counts.__getitem__, default=0)
    heading_sizes = sorted(
        (
            font_size
            for font_size in character_counts
            if font_size > _MIN_HEADING_SIZE_RATIO * body_size
        ),
        reverse=True,
    )
    levels = {
        font_size: min(rank, _MAX_HEADING_LEVEL) for rank, font_size in enumerate(heading_sizes, 1)
    }

    lines, sections = list[str](), list[Section]()
    for (level, page_number), group in groupby(
        printed_lines, lambda line: (levels.get(line.font_size), line.page_number)
    ):
        texts, anchor = [line.text for line in group], f"page={page_number}"
        if level and len(heading := " ".join(texts)) <= _MAX_HEADING_CHARACTERS:
            sections.append(Section(len(lines), anchor, level))
            lines.append(heading)
        else:
            if page_number > 1 and not (sections and sections[-1].anchor == anchor):
                sections.append(Section(len(lines), anchor, PAGE_LEVEL))
            lines += unwrap_lines(texts)
    return lines, sections


def _dehyphenate_words(text: str) -> str:
    """Rejoin the words of `text` that were hyphenated at a line break.

    The hyphen may be part of the word, so the spellings elsewhere in `text` decide whether to keep
    it.
    """
    if not _LINE_BREAK_IN_WORD.search(text):
        return text
    vocabulary = set(re.findall(r"\w+(?:-\w+)*", _HYPHENATED_WORD.sub(" ", text).lower()))

    def join_halves(match: re.Match[str]) -> str:
        first, second = match[1].lower(), match[2].lower()
        if first + second in vocabulary:
            return match[1] + match[2]
        if (
            f"{first}-{second}" in vocabulary
            or {first, second} <= vocabulary
            or match[2][:1].isupper()
        ):
            return f"{match[1]}-{match[2]}"
        # With a soft hyphen, both the whole word and its halves are searchable.
        return f"{match[1]}\N{SOFT HYPHEN}{match[2]}"

    return _HYPHENATED_WORD.sub(join_halves, text).replace("\x02", "-").replace("\ufffe", "-")
