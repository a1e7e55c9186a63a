"""Splits the lines of a CSV or TSV file into records of cells."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

#: Many programs that write these separators never quote, so a cell's own text may start with `"`.
_OFTEN_UNQUOTED = "\t|"


@dataclass(frozen=True)
class Record:
    """The `cells` that `line_count` lines hold, or the csv module's `error` for those lines."""

    cells: list[str]
    line_count: int
    error: str = ""


def split_records(lines: Iterable[str], separator: str, column_count: int) -> Iterator[Record]:
    """Yield the records of `lines`, which follow a header of `column_count` cells."""
    source, pending, consumed = iter(lines), deque[str](), list[str]()

    def read_line() -> str:
        consumed.append(pending.popleft() if pending else next(source, ""))
        return consumed[-1]

    while True:
        consumed.clear()
        reader = csv.reader(
            iter(read_line, ""), delimiter=separator, skipinitialspace=True, strict=True
        )
        try:
            record = Record(next(reader), reader.line_num)
        except StopIteration:
            return
        except csv.Error as error:
            record = Record([], reader.line_num, str(error))
        if separator in _OFTEN_UNQUOTED and '"' in consumed[0]:
            rows = [line.rstrip("\r\n").split(separator) for line in consumed[: record.line_count]]
            if _is_unquoted(record, rows, column_count):
                pending.extendleft(reversed(consumed[1 : record.line_count]))
                record = Record(rows[0], 1)
        yield record


def _is_unquoted(quoted: Record, rows: list[list[str]], column_count: int) -> bool:
    """Return whether the quote characters in the record `quoted` are literal text.

    `rows` are the record's lines, split at every separator.
    """

    def is_complete(cells: list[str]) -> bool:
        return len(cells) >= column_count and not "".join(cells[column_count:]).strip()

    if len(rows) == 1:
        return bool(quoted.error) or (is_complete(rows[0]) and not is_complete(quoted.cells))
    if quoted.error:
        return is_complete(rows[0])
    # A valid cell that spans lines is two unrelated quotes if each line is a row by itself.
    return column_count > 1 and all(is_complete(cells) for cells in rows if cells != [""])
