"""Resolves heading levels and hidden runs from a Word file's styles."""

import re
from collections.abc import Iterator

from indexer.extract.office.package import Element, is_true

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_HEADING_STYLE = re.compile(r"heading (\d)")


class Styles:
    def __init__(self, root: Element | None) -> None:
        """Index the styles in `root`, the XML of the styles part, or None if there is none."""
        styles = [] if root is None else root.findall(f"{W}style")
        self._styles = {style.get(f"{W}styleId", ""): style for style in styles}
        self._default_ids = {
            style.get(f"{W}type", "paragraph"): style.get(f"{W}styleId", "")
            for style in styles
            if is_true(style.get(f"{W}default"))
        }
        defaults = None if root is None else root.find(f"{W}docDefaults/{W}rPrDefault")
        self._is_hidden_by_default = defaults is not None and bool(_get_vanish(defaults))
        self._hidden_ids = set(filter(self._is_hidden_style, self._styles))

    def get_heading_level(self, paragraph: Element) -> int | None:
        """Return the heading level of `paragraph`: 0 for a title, and None for body text.

        Built-in styles have English names in the files of every language.
        """
        for style in self._iter_inherited(_get_value(paragraph, f"{W}pPr/{W}pStyle")):
            name = _get_value(style, f"{W}name").lower()
            if name == "title":
                return 0
            if heading := _HEADING_STYLE.fullmatch(name):
                return int(heading[1])
        return None

    def is_hidden(self, run: Element) -> bool:
        """Return whether `run` has w:vanish, a toggle property (ECMA-376 part 1, 17.7.3).

        Direct formatting is absolute. Otherwise each of the three kinds of style toggles it.
        """
        if (direct := _get_vanish(run)) is not None:
            return direct
        if self._is_hidden_by_default or not self._hidden_ids:
            return self._is_hidden_by_default
        is_hidden = False
        for style_type, element, path in (
            ("character", run, f"{W}rPr/{W}rStyle"),
            ("paragraph", next(run.iterancestors(f"{W}p"), None), f"{W}pPr/{W}pStyle"),
            ("table", next(run.iterancestors(f"{W}tbl"), None), f"{W}tblPr/{W}tblStyle"),
        ):
            if element is not None:
                style_id = _get_value(element, path) or self._default_ids.get(style_type)
                is_hidden ^= style_id in self._hidden_ids
        return is_hidden

    def _is_hidden_style(self, style_id: str) -> bool:
        values = map(_get_vanish, self._iter_inherited(style_id))
        return next((value for value in values if value is not None), False)

    def _iter_inherited(self, style_id: str) -> Iterator[Element]:
        """Yield the style, and then those that it is based on."""
        visited_ids = set()
        while style_id in self._styles and style_id not in visited_ids:
            visited_ids.add(style_id)
            yield self._styles[style_id]
            style_id = _get_value(self._styles[style_id], f"{W}basedOn")


def _get_value(element: Element, path: str) -> str:
    """Return the w:val attribute of the descendant of `element` at `path`, or ""."""
    child = element.find(path)
    return "" if child is None else str(child.get(f"{W}val", ""))


def _get_vanish(element: Element) -> bool | None:
    """Return the w:vanish run property of `element`, or None if it is not set."""
    vanish = element.find(f"{W}rPr/{W}vanish")
    return None if vanish is None else is_true(vanish.get(f"{W}val", "true"))
