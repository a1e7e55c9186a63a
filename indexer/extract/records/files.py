"""Detects the format of a file of records from its content, and reads its rows."""

import io
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from indexer.extract.records import embase, json_files, references, tables
from indexer.extract.records.columns import Columns, Row
from indexer.util.errors import FormicaryError

HEAD_LINES = 50
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_rows(
    path: Path, encoding: str = "utf-8-sig", columns: Columns | None = None
) -> Iterator[Row]:
    """Yield the non-empty rows of `path`, and record in `columns` which column has which role.

    A byte order mark overrides `encoding`. Raise FormicaryError if the file cannot be read.
    """
    from w3lib.encoding import read_bom  # slow to import

    columns = columns or Columns()
    try:
        with path.open("rb") as file:
            first_bytes = file.peek(8)[:8]
            if first_bytes.startswith(b"%PDF-"):
                raise tables.build_not_records_error(path)
            if first_bytes.startswith(_WORKBOOK_SIGNATURES):
                yield from tables.read_workbook_rows(path, file, columns)
            else:
                bom_encoding, bom = read_bom(first_bytes)
                encoding = bom_encoding or encoding
                file.read(len(bom or b""))
                with io.TextIOWrapper(file, encoding, newline="") as lines:
                    yield from _read_text_rows(path, lines, columns)
    except OSError as error:
        hint = " To index a directory, run `formicary crawl` on it." * path.is_dir()
        raise FormicaryError(f"Cannot read {path}: {error.strerror}.{hint}") from None
    except UnicodeError:
        raise FormicaryError(
            f"{path} is not {encoding.removesuffix('-sig').upper()} text. Save it as UTF-8, or "
            "specify its encoding, as in --encoding cp1252 or --encoding utf-16."
        ) from None
    columns.validate_names(path)


def _read_text_rows(path: Path, file: Iterator[str], columns: Columns) -> Iterator[Row]:
    """Detect the format from the first `HEAD_LINES` lines of `file`, and return its rows."""
    head = list(islice(file, HEAD_LINES))
    nonblank_lines, lines = [line.strip() for line in head if line.strip()], chain(head, file)
    if "\0" in "".join(nonblank_lines[:1])[:4]:
        raise UnicodeError  # UTF-16 without a byte order mark decodes as UTF-8
    if not nonblank_lines:
        raise FormicaryError(f"{path} is empty.")
    has_object = any(line[0] + line[-1] == "{}" for line in nonblank_lines[:2])
    if nonblank_lines[1:] and has_object and nonblank_lines[0][0] not in "[@":
        return json_files.read_json_lines(lines, columns)
    if re.match(r"\{|\[\s*(\{|\]|$)", nonblank_lines[0]):
        return json_files.read_json_document(path, "".join(lines), columns)
    if embase.is_export(head):
        return embase.read_rows(path, lines, columns)
    if not tables.has_header(head, columns) and (reader := references.find_reader(head)):
        return reader(path, lines, columns)
    if (
        nonblank_lines[0].lower().startswith(("<!doctype html", "<html"))
        or path.suffix.lower() == ".md"
    ):
        raise tables.build_not_records_error(path)
    if path.suffix.lower() == ".json" and not tables.has_header(head, columns):
        # The file is not valid JSON, and this call reports the syntax error.
        return json_files.read_json_document(path, "".join(lines), columns)
    return tables.read_csv_rows(path, head, file, columns)
