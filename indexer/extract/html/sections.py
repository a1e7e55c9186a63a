"""Finds headings and defined terms, and the anchors that link to them.

Markers made of Unicode noncharacters are inserted into the tree, and are then located in the plain
text that is extracted from it.
"""

import re

from resiliparse.parse.html import DocumentNode, ElementNode

from indexer.extract.document import normalize_lines
from indexer.extract.html.dom import select_elements
from indexer.page import TERM_LEVEL, Section

MAX_WRAPPER_DEPTH = 4

_MARKER_START, _MARKER_END = "\ufdd0", "\ufdd1"
_MARKER = re.compile(
    f"{_MARKER_START}([1-{TERM_LEVEL}])([^{_MARKER_START}{_MARKER_END}]*){_MARKER_END}"
)
_LEVEL_BY_TAG = {f"h{level}": level for level in range(1, 7)}
HEADING_SELECTOR = ", ".join(_LEVEL_BY_TAG)
_ANCHORS = "a[id], a[name], span[id]"
# A term that links elsewhere and has no anchor of its own is an entry in a table of contents.
_TERMS = f"dt:is([id], :has({_ANCHORS}), :not(:has(a[href])))"
_PERMALINKS = f"a[href^='#']:not(:has(*)), a.headerlink, :is({HEADING_SELECTOR}, dt) > a"
_PERMALINK_SIGNS = {"¶", "#", "§", "🔗", "\u200b", "\uf0c1"}


def get_heading_level(tag: str | None) -> int | None:
    """Return 1 to 6 for the tags "h1" to "h6", or else None."""
    return _LEVEL_BY_TAG.get(tag or "")


def format_section_marker(level: int, anchor: str) -> str:
    """Return the marker from which `split_sections` recovers `level` and `anchor`."""
    return f"{_MARKER_START}{level}{anchor}{_MARKER_END}"


def mark_sections(document: DocumentNode) -> None:
    """Mark each heading and term with its level and anchor, and remove permalink signs."""
    for element in select_elements(document, f"{HEADING_SELECTOR}, {_TERMS}"):
        if _get_stripped_text(element):
            marker = format_section_marker(
                get_heading_level(element.tag) or TERM_LEVEL, _find_anchor(element)
            )
            element.prepend(document.create_text_node(marker))
    for link in select_elements(document, _PERMALINKS):
        if _get_stripped_text(link) in _PERMALINK_SIGNS:
            link.remove()


def split_sections(marked_text: str) -> tuple[list[str], list[Section]]:
    """Return the lines of `marked_text` without markers, and a section for each marker."""
    preamble, *fields = _MARKER.split(marked_text)
    lines, sections = normalize_lines(preamble.splitlines()), []
    for level, anchor, text in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
        if block := normalize_lines(text.splitlines()):
            sections.append(Section(len(lines), anchor, int(level)))
            lines += block
    return lines, sections


def _find_anchor(element: ElementNode) -> str:
    """Return the URL fragment that links to the heading or term `element`, or ""."""
    if anchor := _get_id_or_name(element):
        return anchor
    if (inner := element.query_selector(_ANCHORS)) is not None:
        return _get_id_or_name(inner)
    # Otherwise it is on an empty element just before, or on the section that the heading opens.
    preceding_anchor = ""
    for _ in range(MAX_WRAPPER_DEPTH):
        previous = element.prev_element
        while previous is not None and previous.first_child is None:
            preceding_anchor = preceding_anchor or _get_id_or_name(previous)
            previous = previous.prev_element
        parent = element.parent_element
        if previous is not None or parent is None or parent.tag == "body":
            break
        if anchor := _get_id_or_name(parent):
            return anchor
        element = parent
    return preceding_anchor


def _get_id_or_name(element: ElementNode) -> str:
    return element.getattr("id") or element.getattr("name") or ""


def _get_stripped_text(element: ElementNode) -> str:
    return (element.text or "").strip()
