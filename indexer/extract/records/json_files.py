"""Reads JSON Lines and JSON files."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from indexer.extract.records.columns import ROLES, Columns, Row, normalize_column_name
from indexer.util.errors import FormicaryError

_RECORD_LIST_FIELDS = f"{ROLES['authors']} {ROLES['url']}".split()


def read_json_lines(lines: Iterable[str], columns: Columns) -> Iterator[Row]:
    """Yield a row for each non-blank line. A line of invalid JSON is an error row."""
    for number, line in enumerate(lines, 1):
        if text := line.strip().removeprefix("\ufeff").removesuffix(","):
            try:
                yield columns.build_row(f"line {number}", msgspec.json.decode(text))
            except (msgspec.DecodeError, RecursionError) as error:
                yield Row(f"line {number}", {}, str(error))


def read_json_document(path: Path, text: str, columns: Columns) -> Iterator[Row]:
    """Yield a row for each record in the JSON `text`, or raise FormicaryError if it is invalid."""
    try:
        root = msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError) as error:
        raise FormicaryError(f"Cannot read {path}: {error}.") from None
    for number, item in enumerate(_find_record_list(root) or ([root] if root else []), 1):
        yield columns.build_row(f"item {number}", item)


def _find_record_list(root: Any, depth: int = 3) -> list[Any]:
    """Return `root` if it is a list of objects, or else the longest such list nested in it.

    This unwraps {"results": [...]}, down to `depth` levels. Return [] if `root` is one record.
    """
    if isinstance(root, list):
        return root if any(isinstance(item, dict) for item in root) else []
    if not isinstance(root, dict) or not depth:
        return []
    scalar_names = {
        normalize_column_name(name) for name, value in root.items() if isinstance(value, str | int)
    }
    is_record = "title" in scalar_names and scalar_names & {*ROLES["id"].split(), "doi", "year"}
    if is_record or scalar_names & {"text", "body", "content", "abstract"}:
        return []
    children = (
        value
        for name, value in root.items()
        if normalize_column_name(name) not in _RECORD_LIST_FIELDS
    )
    return max((_find_record_list(value, depth - 1) for value in children), key=len, default=[])
