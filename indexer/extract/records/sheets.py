"""Loads the sheets of a workbook of records."""

import io
import re
import zipfile

from python_calamine import CalamineSheet, CalamineWorkbook, SheetVisibleEnum

# A cell whose column has three letters, which is past the 702nd.
_DISTANT_CELL = re.compile(rb'<c r="([A-Z]{3}\d+)"[^<>]*?(?:/>|>(?:(?!<c ).)*?</c>)', re.DOTALL)


def load_visible_sheets(body: bytes) -> dict[str, CalamineSheet]:
    """Return the visible sheets of the workbook `body` by name. Raise CalamineError on failure."""
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(body))
    return {
        sheet.name: workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
        for sheet in workbook.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible
    }


def drop_distant_cells(body: bytes) -> tuple[bytes, list[str]]:
    """Return the XLSX file `body` without its distant cells, and the references of those cells.

    Calamine refuses a sheet whose bounding rectangle is too large to allocate.
    """
    output, references = io.BytesIO(), list[str]()
    with zipfile.ZipFile(io.BytesIO(body)) as original, zipfile.ZipFile(output, "w") as trimmed:
        for name in dict.fromkeys(original.namelist()):
            member = original.read(name)
            if name.startswith("xl/worksheets/"):
                references += map(bytes.decode, _DISTANT_CELL.findall(member))
                member = _DISTANT_CELL.sub(b"", member)
            trimmed.writestr(name, member)
    return output.getvalue(), references
