"""Reads Excel files, without their hidden sheets, rows and columns.

Calamine decodes the cells' values. It allocates a sheet's whole bounding rectangle, and does not
report hidden rows or columns, so it is given a copy of each sheet with the visible cells packed.
"""

import io
import zipfile
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache, reduce
from string import digits
from typing import IO

from lxml import etree
from pptx.opc.package import Part
from python_calamine import CalamineWorkbook

from indexer.extract.document import Document, Source
from indexer.extract.office.builder import TextBuilder
from indexer.extract.office.drawings import add_graphics, add_shape_text, parse_visible_shapes
from indexer.extract.office.package import (
    Element,
    Package,
    get_referenced_part,
    get_related_parts,
    is_true,
    parse_part,
)

_MAX_COLUMNS = 16_384


@dataclass
class _Sheet:
    """A visible sheet. Its rows and columns are numbered from 1."""

    name: str
    part: Part
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)

    def is_hidden(self, cell_reference: str) -> bool:
        """Return whether a cell such as "B7" is in a hidden row or column."""
        letters = cell_reference.rstrip(digits)
        row_number = int(cell_reference.removeprefix(letters) or 0)
        return row_number in self.hidden_rows or _parse_column(letters) in self.hidden_columns


def read_workbook(source: Source) -> Document:
    package, builder = Package(source.body), TextBuilder()
    sheets = [
        _Sheet(entry.get("name"), part)
        for entry in parse_part(package.main_part).iterfind("{*}sheets/{*}sheet")
        if entry.get("state", "visible") == "visible"
        and (part := get_referenced_part(package.main_part, entry)) is not None
    ]
    workbook = CalamineWorkbook.from_filelike(_pack_workbook(source.body, sheets))
    for sheet in sheets:
        builder.add_sheet_name(sheet.name)
        for cells in workbook.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python():
            builder.add_row(map(_format_number, cells))
        for comment in _get_comments(sheet):
            builder.add_paragraph(comment)
        for part in get_related_parts(sheet.part, "drawing"):
            drawing = parse_visible_shapes(part)
            add_shape_text(builder, drawing)
            add_graphics(builder, part, drawing)
    return builder.build_document("xlsx", package.title, package.subject)


def _pack_workbook(body: bytes, sheets: list[_Sheet]) -> io.BytesIO:
    """Return a copy of the file `body` in which `sheets` are packed."""
    by_member = {sheet.part.partname.membername: sheet for sheet in sheets}
    output = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(body)) as original,
        zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed,
    ):
        for name in dict.fromkeys(original.namelist()):
            with packed.open(name, "w") as member:
                if name in by_member:
                    _pack_sheet(by_member[name], member)
                else:
                    member.write(original.read(name))
    output.seek(0)
    return output


def _pack_sheet(sheet: _Sheet, output: IO[bytes]) -> None:
    """Write the visible cells of `sheet`, and record its hidden rows and columns.

    A row or a cell without an `r` attribute directly follows the previous one.
    """
    output.write(b"<worksheet><sheetData>")
    row_number = 0
    for _, element in etree.iterparse(io.BytesIO(sheet.part.blob), tag=("{*}col", "{*}row")):
        is_hidden = is_true(element.get("hidden"))
        if element.getparent().tag.endswith("}sheetData"):
            row_number = int(element.attrib.pop("r", row_number + 1))
            if is_hidden:
                sheet.hidden_rows.add(row_number)
            elif _pack_row(element, sheet.hidden_columns):
                output.write(etree.tostring(element, encoding="utf-8"))
            element.clear()
        elif is_hidden:
            last_column = min(int(element.get("max")), _MAX_COLUMNS)
            sheet.hidden_columns.update(range(int(element.get("min")), last_column + 1))
    output.write(b"</sheetData></worksheet>")


def _pack_row(row: Element, hidden_columns: set[int]) -> int:
    """Remove the empty and the hidden cells of `row`. Return the number of remaining cells."""
    column = 0
    for cell in list(row):
        column = _parse_column(cell.attrib.pop("r", "").rstrip(digits)) or column + 1
        if column in hidden_columns or not len(cell):
            row.remove(cell)
    return len(row)


@cache
def _parse_column(letters: str) -> int:
    """Return 1 for "A" and 27 for "AA"."""
    return reduce(lambda number, letter: 26 * number + ord(letter) - ord("A") + 1, letters, 0)


def _format_number(value: object) -> object:
    """Calamine returns every number as a float, so 120 would be indexed as "120.0"."""
    return str(value).removesuffix(".0") if isinstance(value, float) else value


def _get_comments(sheet: _Sheet) -> list[str]:
    """Return the visible cells' comments. A thread replaces its legacy placeholder comment."""
    notes = {
        comment.get("ref", ""): ["".join(run.text or "" for run in comment.iter("{*}t"))]
        for part in get_related_parts(sheet.part, "comments")
        for comment in parse_part(part).iter("{*}comment")
    }
    threads = defaultdict[str, list[str]](list)
    for part in get_related_parts(sheet.part, "threadedComment"):
        for comment in parse_part(part).iter("{*}threadedComment"):
            threads[comment.get("ref", "")].append(comment.findtext("{*}text", ""))
    comments = notes | threads
    return [text for cell, texts in comments.items() if not sheet.is_hidden(cell) for text in texts]
