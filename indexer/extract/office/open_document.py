"""Reads OpenDocument texts, presentations and spreadsheets."""

import io
from pathlib import PurePosixPath
from typing import Any

import odfdo

from indexer.extract.document import Document, Source
from indexer.extract.office.builder import TextBuilder
from indexer.extract.office.open_document_visibility import remove_hidden_content

_FILETYPES = {"text": "odt", "presentation": "odp", "spreadsheet": "ods"}
_DEFERRED_TAGS = ("text:note-body", "office:annotation", "draw:object")
_CHART_LABELS = "//chart:chart//text:p[not(../@office:value-type='float')]"
_IGNORED_TAGS = (
    "text:note-citation",
    "dc:creator",
    "dc:date",
    "meta:creator-initials",
)
_WORD_SEPARATOR_TAGS = (
    "text:s",
    "text:tab",
    "text:line-break",
    "text:p",
    "text:h",
    "table:table-cell",
)


def read_open_document(source: Source) -> Document:
    file, builder = odfdo.Document(io.BytesIO(source.body)), TextBuilder()
    filetype = _FILETYPES[file.get_type().removesuffix("-template")]
    remove_hidden_content(file)
    _Reader(file, builder, filetype).add_element(file.body)
    return builder.build_document(filetype, file.meta.title, file.meta.subject)


class _Reader:
    """Traverses the body of an odfdo.Document, and adds its content to a `TextBuilder`."""

    def __init__(self, file: Any, builder: TextBuilder, filetype: str) -> None:
        self._file, self._builder, self._filetype = file, builder, filetype
        # Notes, comments and charts are added after their paragraph, so as not to split a sentence.
        self._deferred_elements: list[Any] = []
        self._is_title_by_style: dict[str | None, bool] = {None: False}

    def add_element(self, element: Any) -> None:
        """Add the text of `element`, followed by the notes, comments and charts within it."""
        tag, builder = element.tag, self._builder
        if tag == "text:h":
            builder.add_heading(
                self._extract_text(element),
                element.get_attribute_integer("text:outline-level") or 1,
            )
        elif element.get_attribute("presentation:class") == "title":
            builder.add_heading(text := self._extract_text(element), 2)
            builder.title = builder.title or text
        elif tag == "text:p" and self._is_title_style(element.get_attribute("text:style-name")):
            builder.add_heading(text := self._extract_text(element), 1)
            builder.title = builder.title or text
        elif tag in ("text:p", "table:table-row"):
            builder.add_paragraph(self._extract_text(element))
        elif tag == "table:table" and self._filetype == "ods":
            builder.add_sheet_name(element.name)
            self._add_children(element)
        elif tag == "draw:object":
            self._add_chart(element)
        elif tag not in _IGNORED_TAGS:
            self._add_children(element)
        while self._deferred_elements:
            self.add_element(self._deferred_elements.pop(0))

    def _add_children(self, element: Any) -> None:
        for child in element.children:
            self.add_element(child)

    def _add_chart(self, reference: Any) -> None:
        """Add the titles and labels of the embedded object at `reference`, if it is a chart."""
        directory = PurePosixPath(reference.get_attribute_string("xlink:href") or "")
        if (path := f"{directory}/content.xml") in self._file.parts:
            for paragraph in self._file.get_part(path).get_elements(_CHART_LABELS):
                self._builder.add_paragraph(self._extract_text(paragraph))

    def _is_title_style(self, style_name: str | None) -> bool:
        """Return whether the paragraph style `style_name`, or its parent, is "Title"."""
        if style_name not in self._is_title_by_style:
            definition = self._file.get_style("paragraph", style_name)
            self._is_title_by_style[style_name] = "Title" in (
                style_name,
                definition and definition.parent_style,
            )
        return self._is_title_by_style[style_name]

    def _extract_text(self, element: Any) -> str:
        """Return the inline text of `element`, and queue its notes, comments and charts."""
        if element.tag in _DEFERRED_TAGS:
            self._deferred_elements.append(element)
        if element.tag in _DEFERRED_TAGS or element.tag in _IGNORED_TAGS:
            return ""
        child_text = "".join(
            self._extract_text(child) + (child.tail or "") for child in element.children
        )
        text = f"{element.text or ''}{child_text}"
        return f" {text} " if element.tag in _WORD_SEPARATOR_TAGS else text
