"""Reads CSV files and workbooks, whose header row may follow a preamble."""

import csv
import io
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

from indexer.extract.media_types import ODS, XLSX, detect_archive_media_type
from indexer.extract.records.columns import MAX_ROW_CHARACTERS, Columns, Row, normalize_column_name
from indexer.extract.records.delimited import split_records
from indexer.extract.records.tagged import WEB_OF_SCIENCE
from indexer.util.errors import FormicaryError

MAX_UNPACKED_BYTES = 2_000_000_000
_SEPARATORS = ",;\t|"
_HEAD_ROWS = 50


def build_not_records_error(path: Path) -> FormicaryError:
    """Return the error for a `path` that is a document and not a file of records."""
    return FormicaryError(
        f"{path} is a document, not a file of records. To index documents, put them in a "
        "directory and run `formicary crawl` on it."
    )


def has_header(head: list[str], columns: Columns) -> bool:
    """Return whether the first line of `head` has several cells and a known column name."""
    candidates = (_split_cells(head[0], separator) for separator in _SEPARATORS)
    return any(len(cells) > 1 and _count_known_columns(cells, columns) for cells in candidates)


def read_csv_rows(
    path: Path, head: list[str], remaining_lines: Iterable[str], columns: Columns
) -> Iterator[Row]:
    """Yield the rows of a delimited file, inferring its separator and header from `head`.

    `head` holds the file's first lines, and `remaining_lines` the others.
    """
    csv.field_size_limit(MAX_ROW_CHARACTERS)
    tables = {
        separator: [_split_cells(line, separator) for line in head] for separator in _SEPARATORS
    }
    header_indices = {
        separator: _find_header_index(rows, columns) for separator, rows in tables.items()
    }
    headers = {separator: tables[separator][index] for separator, index in header_indices.items()}
    separator = max(
        headers,
        key=lambda candidate: (
            _count_known_columns(headers[candidate], columns),
            len(headers[candidate]),
        ),
    )
    header_index, header = header_indices[separator], headers[separator]
    if not _count_known_columns(header, columns):
        raise columns.build_missing_column_error(path, ", ".join(map(repr, header)))
    table, line_number = _Table(header, columns), header_index + 2
    for record in split_records(
        chain(head[header_index + 1 :], remaining_lines), separator, len(header)
    ):
        location = f"line {line_number}"
        line_number += record.line_count
        if not record.error:
            yield from table.iter_rows(location, record.cells)
        elif record.line_count == 1:
            yield Row(location, {}, f"{record.error}; check its quotes")
        else:  # an unclosed quote has consumed an unknown number of rows
            raise FormicaryError(f"{path}, {location}: {record.error}; check its quotes.")


def read_workbook_rows(path: Path, file: BinaryIO, columns: Columns) -> Iterator[Row]:
    """Yield the rows of every visible sheet of an Excel or OpenDocument workbook."""
    from python_calamine import CalamineError, PasswordError

    from indexer.extract.records.sheets import drop_distant_cells, load_visible_sheets

    content = io.BytesIO(file.read())
    try:
        _check_archive(path, content)
        try:
            sheets = load_visible_sheets(content.getvalue())
        except CalamineError as error:
            if isinstance(error, PasswordError):
                raise
            trimmed, dropped_cells = drop_distant_cells(content.getvalue())
            sheets = load_visible_sheets(trimmed)
            for reference in dropped_cells:
                yield Row(
                    f"cell {reference}", {}, "it is far outside the table", is_outside_table=True
                )
    except PasswordError:
        raise FormicaryError(f"{path} is encrypted. Save it without its password.") from None
    except CalamineError, zipfile.BadZipFile:
        raise FormicaryError(f"{path} is damaged or encrypted, or is not a workbook.") from None
    headerless: dict[str, Sequence[str]] = {}
    for name, sheet in sheets.items():
        if not sheet.height:
            continue
        rows = enumerate((list(map(_format_cell, cells)) for cells in sheet.iter_rows()), 1)
        head = list(islice(rows, _HEAD_ROWS))
        header_row_number, header = head[_find_header_index([cells for _, cells in head], columns)]
        if not _count_known_columns(header, columns):
            headerless[name] = header
            continue
        table = _Table(header, columns)
        for number, cells in chain(head[header_row_number:], rows):
            yield from table.iter_rows(f"sheet {name!r}, row {number}", cells)
    if headerless and len(headerless) == sum(bool(sheet.height) for sheet in sheets.values()):
        raise columns.build_missing_column_error(
            path, ", ".join(map(repr, filter(None, chain(*headerless.values()))))
        )
    for name in headerless:
        yield Row(
            f"sheet {name!r}", {}, "it has no column named title or text", is_outside_table=True
        )


class _Table:
    """Converts the lists of cells under one `header` to rows."""

    def __init__(self, header: list[str], columns: Columns) -> None:
        self._header, self._columns = header, columns
        tags = WEB_OF_SCIENCE.column_names if _is_web_of_science(header) else {}
        self._names: list[str] = []
        for number, cell in enumerate(header, 1):
            name = tags.get(cell.strip().upper(), cell.strip()) or f"column {number}"
            self._names.append(f"{name} (column {number})" if name in self._names else name)

    def iter_rows(self, location: str, cells: list[str]) -> Iterator[Row]:
        """Yield the row for `cells`, or nothing if they are blank or repeat the header.

        If a cell beyond the last heading has text, yield a row with an error and no fields.
        """
        if any(cell.strip() for cell in cells[len(self._header) :]):
            yield Row(location, {}, f"{len(cells)} cells under {len(self._header)} headings")
        elif any(cell.strip() for cell in cells) and not self._is_header(cells):
            yield self._columns.build_row(location, dict(zip(self._names, cells, strict=False)))

    def _is_header(self, cells: list[str]) -> bool:
        """Return whether `cells` repeat the header, as in concatenated files.

        Each concatenated file may have its own byte order mark, before any opening quote.
        """
        return [cell.strip('\ufeff"') for cell in cells] == self._header


def _split_cells(line: str, separator: str) -> list[str]:
    """Parse `line` as one CSV row, or return [] if it is invalid."""
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


def _find_header_index(rows: list[list[str]], columns: Columns) -> int:
    """Return the index of the header in `rows`.

    Preamble lines have fewer cells than the table. A data row may contain known column names by
    chance, so the header is the first of the adjacent rows that have the same width.
    """
    widths = [sum(bool(cell.strip()) for cell in cells) for cells in rows]
    best_index = max(range(len(rows)), key=lambda index: _count_known_columns(rows[index], columns))
    width = widths[best_index] if _count_known_columns(rows[best_index], columns) else max(widths)
    header_index = best_index if width == widths[best_index] else widths.index(width)
    while width > 1 and header_index and widths[header_index - 1] == width:
        header_index -= 1
    return header_index


def _count_known_columns(cells: list[str], columns: Columns) -> int:
    """Return how many of `cells` are column names that have a role."""
    return (
        len(cells)
        if _is_web_of_science(cells)
        else len(columns.known_names & set(map(normalize_column_name, cells)))
    )


def _is_web_of_science(cells: list[str]) -> bool:
    return {"au", "ti", "so"} <= set(map(normalize_column_name, cells))


def _format_cell(value: object) -> str:
    """Return `value` as text, without the ".0" with which a workbook stores an integer."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _check_archive(path: Path, content: BinaryIO) -> None:
    """Raise FormicaryError if `content` is an oversized archive or a non-spreadsheet document."""
    if not zipfile.is_zipfile(content):
        return
    with zipfile.ZipFile(content) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise FormicaryError(
                f"{path} unpacks to over the limit of {MAX_UNPACKED_BYTES:,} bytes."
            )
        if (media_type := detect_archive_media_type(archive)) and media_type not in (XLSX, ODS):
            raise build_not_records_error(path)
