"""Finds the content of an OpenDocument file that is not displayed."""

from collections.abc import Iterator
from typing import Any

_HIDDEN_ELEMENTS = " | ".join(
    (
        ".//text:tracked-changes",
        ".//table:tracked-changes",
        ".//text:ruby-text",
        ".//text:section[@text:display='none' or @text:is-hidden='true']",
        ".//text:hidden-text[not(@text:is-hidden='false')]",
        ".//text:hidden-paragraph[not(@text:is-hidden='false')]"
        "/ancestor::*[self::text:p or self::text:h][1]",
        ".//table:table-row[@table:visibility!='visible']",
        # LibreOffice writes a shape's draw:display in a namespace of its own.
        ".//draw:*[@*[local-name()='display'][.='none' or .='printer']]",
    )
)
_VISIBILITY_PROPERTIES = (
    "style:text-properties/@text:display"
    " | style:table-properties/@table:display"
    " | style:drawing-page-properties/@presentation:visibility"
)
_HIDDEN_LAYERS = "//draw:layer[@draw:display='none' or @draw:display='printer']/@draw:name"
# For each family of styles, the elements that have such a style and the attribute that names it.
_STYLED_ELEMENTS = {
    "paragraph": ("*[self::text:p or self::text:h]", "text:style-name"),
    "text": ("*[self::text:span or self::text:a]", "text:style-name"),
    "table": ("table:table", "table:style-name"),
    "drawing-page": ("draw:page", "draw:style-name"),
}


def remove_hidden_content(file: Any) -> None:
    """Remove hidden text, sheets, cells, slides and shapes from `file`, an odfdo.Document."""
    for element in file.body.get_elements(_HIDDEN_ELEMENTS):
        element.delete()
    for element in list(_iter_hidden_by_style(file)):
        element.delete()
    if hidden_layers := set(file.styles.root.xpath(_HIDDEN_LAYERS)):
        for shape in file.body.get_elements(".//*[@draw:layer]"):
            if shape.get_attribute_string("draw:layer") in hidden_layers:
                shape.delete()
    for table in file.body.get_elements(".//table:table[.//table:table-column/@table:visibility]"):
        _clear_hidden_columns(table)


def _iter_hidden_by_style(file: Any) -> Iterator[Any]:
    """Yield the elements of the body of `file` whose style hides them."""
    for family, (elements, attribute) in _STYLED_ELEMENTS.items():
        query = f"style:style[@style:family='{family}']"
        styles = {
            style.get_attribute_string("style:name"): style
            for style in (
                *file.styles.get_elements(f"//office:styles/{query}"),
                *file.content.get_elements(f"//office:automatic-styles/{query}"),
            )
        }
        if hidden_names := {name for name in styles if _is_hidden_style(name, styles)}:
            for element in file.body.get_elements(f".//{elements}[@{attribute}]"):
                if element.get_attribute_string(attribute) in hidden_names:
                    yield element


def _is_hidden_style(name: str, styles: dict[str, Any]) -> bool:
    """Return whether the style `name` is hidden, directly or by inheritance from its parents."""
    visited_names = set()
    while name in styles and name not in visited_names:
        visited_names.add(name)
        if values := styles[name].xpath(_VISIBILITY_PROPERTIES):
            return values[0] not in ("true", "visible")
        name = styles[name].get_attribute_string("style:parent-style-name")
    return False


def _clear_hidden_columns(table: Any) -> None:
    hidden_spans = [
        span
        for column, span in _iter_column_spans(table.get_elements(".//table:table-column"))
        if column.get_attribute_string("table:visibility") in ("collapse", "filter")
    ]
    for row in table.get_elements(".//table:table-row"):
        for cell, span in _iter_column_spans(row.children):
            if all(any(index in hidden for hidden in hidden_spans) for index in span):
                cell.clear()


def _iter_column_spans(elements: list[Any]) -> Iterator[tuple[Any, range]]:
    """Pair each column or cell with the indices of the columns that it is repeated over."""
    end = 0
    for element in elements:
        start = end
        end += element.get_attribute_integer("table:number-columns-repeated") or 1
        yield element, range(start, end)
