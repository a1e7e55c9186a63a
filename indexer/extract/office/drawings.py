"""Reads DrawingML: the shapes, tables, charts and SmartArt of Office Open XML files."""

from pptx.opc.package import Part

from indexer.extract.office.builder import TextBuilder
from indexer.extract.office.package import (
    Element,
    get_referenced_part,
    is_true,
    parse_part,
    remove_element,
)

_A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
# Series names and category labels. The plotted numbers are not text.
_CHART_LABELS = (
    ".//{*}tx/{*}v",
    ".//{*}txData/{*}v",
    ".//{*}strCache//{*}v",
    ".//{*}strLit//{*}v",
    ".//{*}multiLvlStrCache//{*}v",
    ".//{*}strDim//{*}pt",
)


def parse_visible_shapes(part: Part) -> Element:
    """Parse a slide or a sheet's drawing, without its hidden shapes and groups."""
    root = parse_part(part)
    for properties in list(root.iter("{*}cNvPr")):
        if is_true(properties.get("hidden")):
            remove_element(properties.getparent().getparent())
    return root


def get_shape_text(element: Element) -> str:
    """Return all the text under `element`, with spaces between its paragraphs."""
    nodes = element.iter("{*}t", f"{_A}br", f"{_A}p")
    return "".join(node.text or "" if node.tag.endswith("}t") else " " for node in nodes)


def add_shape_text(builder: TextBuilder, element: Element) -> None:
    """Add each paragraph and each table row under `element` as a line."""
    for child in element:
        if child.tag in (f"{_A}p", f"{_A}tr"):
            builder.add_paragraph(get_shape_text(child))
        else:
            add_shape_text(builder, child)


def add_graphics(builder: TextBuilder, part: Part, root: Element) -> None:
    """Add the charts and SmartArt diagrams that `root`, the XML of `part`, refers to."""
    for reference in root.iterfind(f".//{_A}graphicData/*"):
        # A chart is referenced by r:id, and a diagram's data by r:dm.
        for attribute in ("id", "dm"):
            if (graphic_part := get_referenced_part(part, reference, attribute)) is not None:
                _add_graphic(builder, parse_part(graphic_part))


def _add_graphic(builder: TextBuilder, graphic: Element) -> None:
    """Add the text and the labels of one chart or diagram."""
    for extensions in list(graphic.iter("{*}extLst")):  # these hold a chart's filtered-out series
        remove_element(extensions)
    add_shape_text(builder, graphic)
    labels = (label.text for path in _CHART_LABELS for label in graphic.iterfind(path))
    builder.add_row(dict.fromkeys(labels))
