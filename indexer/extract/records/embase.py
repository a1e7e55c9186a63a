"""Reads Embase's CSV export with fields by row: each row is a field name and its values."""

import csv
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from indexer.extract.records.columns import MAX_ROW_CHARACTERS, Columns, Row
from indexer.extract.records.reference_fields import normalize_fields
from indexer.util.errors import FormicaryError

_FIRST_FIELD = "TITLE"
_COLUMN_NAMES = {"AUTHOR NAMES": "authors", "MEDLINE PMID": "PMID", "FULL TEXT LINK": "url"}


def is_export(head: list[str]) -> bool:
    """Return whether the lines in `head` include both a title row and an authors row."""
    names = {match[1] for line in head if (match := re.match(r'"?([A-Z ]+)"?,', line))}
    return {_FIRST_FIELD, "AUTHOR NAMES"} <= names


def read_rows(path: Path, lines: Iterable[str], columns: Columns) -> Iterator[Row]:
    csv.field_size_limit(MAX_ROW_CHARACTERS)
    reader = csv.reader(lines, strict=True)
    records: list[tuple[int, dict[str, str]]] = []
    try:
        for name, *values in filter(None, reader):
            if name == _FIRST_FIELD:
                records.append((reader.line_num, {}))
            if records:  # the search query may precede the first record
                records[-1][1][_COLUMN_NAMES.get(name, name.lower())] = "\n".join(values).strip()
    except csv.Error as error:
        raise FormicaryError(
            f"{path}, line {reader.line_num}: {error}; check its quotes."
        ) from None
    for line_number, fields in records:
        yield columns.build_row(f"line {line_number}", normalize_fields(fields))
