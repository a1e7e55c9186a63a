"""Reads PowerPoint files."""

from pptx.opc.package import Part

from indexer.extract.document import Document, Source
from indexer.extract.office.builder import TextBuilder
from indexer.extract.office.drawings import (
    add_graphics,
    add_shape_text,
    get_shape_text,
    parse_visible_shapes,
)
from indexer.extract.office.package import (
    Element,
    Package,
    get_referenced_part,
    get_related_parts,
    is_true,
    parse_part,
    remove_element,
)


def read_slides(source: Source) -> Document:
    package, builder = Package(source.body), TextBuilder()
    titles = []
    for entry in parse_part(package.main_part).iterfind("{*}sldIdLst/{*}sldId"):
        if (part := get_referenced_part(package.main_part, entry)) is None:
            continue
        slide = parse_visible_shapes(part)
        if is_true(slide.get("show", "true")):
            titles.append(_pop_title(slide))
            builder.add_heading(titles[-1], 2)
            add_shape_text(builder, slide)
            add_graphics(builder, part, slide)
            _add_notes_and_comments(builder, part)
    builder.title = titles[0] if titles else ""
    return builder.build_document("pptx", package.title, package.subject)


def _pop_title(slide: Element) -> str:
    """Remove the title placeholder from `slide`, and return its text."""
    for shape in _find_placeholders(slide, "title", "ctrTitle"):
        remove_element(shape)
        return get_shape_text(shape)
    return ""


def _add_notes_and_comments(builder: TextBuilder, slide_part: Part) -> None:
    for part in get_related_parts(slide_part, "notesSlide"):
        for shape in _find_placeholders(parse_visible_shapes(part), "body"):
            add_shape_text(builder, shape)
    for comments in map(parse_part, get_related_parts(slide_part, "comments")):
        add_shape_text(builder, comments)  # threaded comments hold DrawingML paragraphs
        for legacy_comment in comments.iterfind("{*}cm/{*}text"):
            builder.add_paragraph(legacy_comment.text)


def _find_placeholders(root: Element, *types: str) -> list[Element]:
    """Return the shapes under `root` whose placeholder type is one of `types`."""
    return [
        shape
        for shape in root.iter("{*}sp")
        if any(
            placeholder.get("type") in types
            for placeholder in shape.iterfind("{*}nvSpPr/{*}nvPr/{*}ph")
        )
    ]
