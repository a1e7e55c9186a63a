"""Chooses the title of a PDF or an office file, whose metadata often holds a placeholder."""

import re
from collections.abc import Sequence

from indexer.extract.document import collapse_whitespace
from indexer.page import PAGE_LEVEL, Section

_TITLE_SEARCH_LINES = 10
# The default titles that programs write when the author has set none.
_PLACEHOLDER_TITLE = re.compile(
    r"\W*(untitled|unknown|no title|title|document|presentation|slide|book|unbenannt|sans titre)?"
    r"( document)?[\W\d]*|microsoft (word|powerpoint|excel) - .*|powerpoint presentation"
    r"|word document"
    r"|.*\.(docx?|pptx?|xlsx?|od[tps]|rtf|txt|tex|dvi|pdf|ps|indd|qx[dp]|pages|md|html?)",
    re.IGNORECASE,
)


def choose_title(
    declared_title: str | None, lines: Sequence[str], sections: Sequence[Section]
) -> str:
    """Return `declared_title`, unless it is empty or a placeholder.

    In that case return the highest-level heading among the first `lines`, or "" if there is none.
    """
    if not _PLACEHOLDER_TITLE.fullmatch(title := collapse_whitespace(declared_title)):
        return title
    candidates = [
        section
        for section in sections
        if section.line < _TITLE_SEARCH_LINES and section.level != PAGE_LEVEL
    ]
    return lines[min(candidates, key=lambda section: section.level).line] if candidates else ""
