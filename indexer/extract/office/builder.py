"""Builds a document from the headings, paragraphs and rows that a reader emits."""

import re
from collections.abc import Iterable
from datetime import date

from indexer.extract.document import (
    MAX_CHARACTERS,
    MAX_TITLE_CHARACTERS,
    Document,
    UnreadableError,
    collapse_whitespace,
    normalize_lines,
)
from indexer.extract.titles import choose_title
from indexer.page import Section

_MAX_HEADING_LEVEL = 6
_DEFAULT_SHEET_NAME = re.compile(r"(Sheet|Tabelle|Feuil|Feuille|Hoja|Foglio|Blad|Лист) ?\d*")


class TextBuilder:
    """Accumulates the lines and sections of one document."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._sections: list[Section] = []
        self._character_count = 0
        self.title = ""  # the title that appears in the content, set by the reader

    def add_paragraph(self, text: str | None) -> None:
        """Add `text` as a line unless it is blank. Raise UnreadableError past `MAX_CHARACTERS`."""
        if line := collapse_whitespace(text):
            self._lines.append(line)
            self._character_count += len(line)
        if self._character_count > MAX_CHARACTERS:
            raise UnreadableError(f"has more than {MAX_CHARACTERS:,} characters")

    def add_heading(self, text: str | None, level: int) -> None:
        """Add `text` as a heading unless it is blank. `level` is clamped to the range 1 to 6."""
        if collapse_whitespace(text):
            self._sections.append(
                Section(len(self._lines), "", min(max(level, 1), _MAX_HEADING_LEVEL))
            )
            self.add_paragraph(text)

    def add_sheet_name(self, name: str) -> None:
        """Add `name` as a lowest-level heading, unless it is a default such as "Sheet1"."""
        if not _DEFAULT_SHEET_NAME.fullmatch(name):
            self.add_heading(name, _MAX_HEADING_LEVEL)

    def add_row(self, cells: Iterable[object]) -> None:
        """Add the non-empty `cells` as one line."""
        self.add_paragraph(
            " ".join(normalize_lines(_format_cell(cell) for cell in cells if cell is not None))
        )

    def build_document(
        self, filetype: str, declared_title: str | None, description: str | None
    ) -> Document:
        """Return the accumulated document.

        `self.title` takes precedence over `declared_title`, which is often a template's.
        """
        # Sheet names have the maximum level, and are not candidates for the title.
        headings = [section for section in self._sections if section.level < _MAX_HEADING_LEVEL]
        title = collapse_whitespace(self.title) or choose_title(
            declared_title, self._lines, headings
        )
        return Document(
            filetype,
            title[:MAX_TITLE_CHARACTERS],
            "\n".join(self._lines),
            sections=tuple(self._sections),
            description=collapse_whitespace(description),
        )


def _format_cell(cell: object) -> str:
    """Return `cell` as text. A date at midnight is formatted without its time."""
    return str(cell).removesuffix(" 00:00:00") if isinstance(cell, date) else str(cell)
