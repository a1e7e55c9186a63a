"""Reads Word files as they are displayed with all tracked changes accepted."""

import re
from collections.abc import Iterator

from indexer.extract.document import Document, Source
from indexer.extract.office.builder import TextBuilder
from indexer.extract.office.drawings import add_graphics
from indexer.extract.office.package import (
    Element,
    Package,
    get_related_parts,
    is_true,
    parse_part,
    remove_element,
)
from indexer.extract.office.word_styles import Styles, W

type _NoteKey = tuple[str, str]  # the tag and the w:id of a footnote, an endnote or a comment

_PARAGRAPH, _ROW, _TEXT = f"{W}p", f"{W}tr", f"{W}t"
_WORD_SEPARATOR_TAGS = (f"{W}tab", f"{W}br", f"{W}cr", _PARAGRAPH)
_HYPHEN = f"{W}noBreakHyphen"
_NOTE_REFERENCES = (f"{W}footnoteReference", f"{W}endnoteReference", f"{W}commentReference")
_RANGE_START, _RANGE_END = f"{W}commentRangeStart", f"{W}commentRangeEnd"
# Each part comes after those that can refer to its notes.
_SECONDARY_PARTS = ("header", "footer", "footnotes", "endnotes", "comments")
_VML_SHAPE = "{urn:schemas-microsoft-com:vml}*"
_HIDDEN_VML_STYLE = re.compile(r"visibility:\s*hidden")


def read_word(source: Source) -> Document:
    package, builder = Package(source.body), TextBuilder()
    main_part = package.main_part
    styles = Styles(next(map(parse_part, get_related_parts(main_part, "styles")), None))
    parts = [part for name in _SECONDARY_PARTS for part in get_related_parts(main_part, name)]
    hidden_notes: set[_NoteKey] = set()
    for part in (main_part, *parts):
        root = parse_part(part)
        hidden_notes |= _remove_hidden_content(root, styles, hidden_notes)
        for block in _iter_blocks(root):
            text = _get_text(block)
            level = styles.get_heading_level(block) if part is main_part else None
            if level is None:
                builder.add_paragraph(text)
            else:
                builder.add_heading(text, level)
            if level == 0:
                builder.title = builder.title or text.strip()
        add_graphics(builder, part, root)
    return builder.build_document("docx", package.title, package.subject)


def _remove_hidden_content(
    root: Element, styles: Styles, hidden_notes: set[_NoteKey]
) -> set[_NoteKey]:
    """Remove `hidden_notes` and other hidden content from `root`.

    Return the keys of the notes and comments that were attached only to the removed content.
    """
    references, ranges = _find_note_references(root), _find_commented_ranges(root)
    for element in {
        *(note for note in root if (note.tag, note.get(f"{W}id")) in hidden_notes),
        *filter(styles.is_hidden, root.iter(f"{W}r")),
        *_iter_hidden_containers(root),
    }:
        remove_element(element)
    return (references - _find_note_references(root)) | (ranges - _find_commented_ranges(root))


def _iter_hidden_containers(root: Element) -> Iterator[Element]:
    """Yield tracked deletions, ruby annotations, and hidden table rows and shapes."""
    yield from root.iter(f"{W}del", f"{W}moveFrom", f"{W}rt")
    for marker in root.iter(f"{W}del", f"{W}hidden", f"{W}cellDel"):
        properties = marker.getparent()
        if properties.tag in (f"{W}trPr", f"{W}tcPr") and is_true(marker.get(f"{W}val", "true")):
            yield properties.getparent()
    for properties in root.iter("{*}docPr", "{*}cNvPr"):
        if is_true(properties.get("hidden")):
            yield properties.getparent()
    for shape in root.iter(_VML_SHAPE):
        if _HIDDEN_VML_STYLE.search(shape.get("style", "")):
            yield shape


def _find_note_references(root: Element) -> set[_NoteKey]:
    return {
        (reference.tag.removesuffix("Reference"), reference.get(f"{W}id"))
        for reference in root.iter(*_NOTE_REFERENCES)
    }


def _find_commented_ranges(root: Element) -> set[_NoteKey]:
    """Return the comments whose ranges contain text."""
    empty_ranges: set[_NoteKey] = set()
    nonempty_ranges: set[_NoteKey] = set()
    for element in root.iter(_RANGE_START, _RANGE_END, _TEXT, f"{W}delText"):
        if element.tag == _RANGE_START:
            empty_ranges.add((f"{W}comment", element.get(f"{W}id")))
        elif element.tag == _RANGE_END:
            empty_ranges.discard((f"{W}comment", element.get(f"{W}id")))
        else:
            nonempty_ranges |= empty_ranges
            empty_ranges.clear()
    return nonempty_ranges


def _iter_blocks(element: Element) -> Iterator[Element]:
    """Yield the outermost paragraphs and table rows, whatever they are wrapped in."""
    for child in element:
        yield from [child] if child.tag in (_PARAGRAPH, _ROW) else _iter_blocks(child)


def _get_text(element: Element) -> str:
    if element.tag == _TEXT:
        return str(element.text or "")
    child_text = "".join(map(_get_text, element))
    return (
        f" {child_text} "
        if element.tag in _WORD_SEPARATOR_TAGS
        else "-"
        if element.tag == _HYPHEN
        else child_text
    )
