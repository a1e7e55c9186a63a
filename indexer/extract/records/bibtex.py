"""Reads BibTeX and BibLaTeX files."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from indexer.extract.records import latex
from indexer.extract.records.columns import MAX_ROW_CHARACTERS, Columns, Row
from indexer.extract.records.reference_fields import Fields, normalize_fields
from indexer.util.errors import FormicaryError

#: Column names, by a pattern for the field names. Any other field is its own column.
_COLUMN_NAMES = {
    "notes": re.compile(r"(my|research-?)?notes?|annot(e|ation)s?|comments?(-.*)?|review|remarks?"),
    "file": re.compile(r"(local-?)?files?|pdf|local-?url|bdsk-file-\d+|attachments?"),
    "book title": re.compile("booktitle"),
    "short title": re.compile("shorttitle"),
}
#: These describe only the entry that has them, so `crossref` does not pass them on.
_NOT_INHERITED = frozenset(
    {"title", "subtitle", "short title", "abstract", "url", "doi", "howpublished", "notes", "file"}
)
_DATE_FIELDS = frozenset({"year", "date"})
_VALUE_DELIMITER = re.compile(r'(?<!\\)[{}"#=]')


@dataclass(frozen=True)
class _Entry:
    """`fields` holds LaTeX by column name, and is None if the entry could not be parsed."""

    line_number: int
    fields: dict[str, str] | None
    key: str = ""
    entry_type: str = ""


def read_rows(path: Path, lines: Iterable[str], columns: Columns) -> Iterator[Row]:
    """Yield a row for each entry in `lines`. An entry that cannot be parsed is an error row."""
    entries = list(_parse_entries(path, "".join(lines)))
    fields_by_key = {entry.key.lower(): entry.fields for entry in reversed(entries) if entry.fields}
    for entry in entries:
        location = f"line {entry.line_number}"
        if entry.fields is None:
            yield Row(location, {}, "not a complete BibTeX entry; check its braces and commas")
        elif entry.entry_type != "xdata":  # an @xdata entry only holds fields for others
            fields = _convert_fields(_inherit_fields(entry.fields, fields_by_key))
            yield columns.build_row(
                location, normalize_fields({**fields, "citation key": entry.key})
            )


def _parse_entries(path: Path, text: str) -> Iterator[_Entry]:
    """Yield the entries in `text`, with @string macros expanded. `path` is for error messages."""
    from bibtexparser.entrypoint import parse_string
    from bibtexparser.model import Entry, ParsingFailedBlock, String

    for name in ("bibtexparser", "pylatexenc"):
        logging.getLogger(name).setLevel(logging.CRITICAL)  # a failure is reported as a row
    # The default parse stack neither evaluates # nor visits an entry with a duplicate key or field.
    blocks = [
        (block.ignore_error_block or block) if isinstance(block, ParsingFailedBlock) else block
        for block in parse_string(text, parse_stack=[]).blocks
    ]
    macros: dict[str, str] = {}
    # The first pass defines the macros that are used before their @string.
    for block in (*(block for block in blocks if isinstance(block, String)), *blocks):
        line_number = (block.start_line or 0) + 1
        location = f"{path}, line {line_number}"
        if isinstance(block, String):
            macros[block.key.lower()] = _evaluate_value(block.value, macros, location)
        elif isinstance(block, Entry):
            fields = _evaluate_fields(
                ((field.key, field.value) for field in block.fields), macros, location
            )
            yield _Entry(line_number, fields, block.key, block.entry_type.lower())
        elif isinstance(block, ParsingFailedBlock):
            yield _Entry(line_number, None)


def _evaluate_fields(
    fields: Iterable[tuple[str, str]], macros: Mapping[str, str], location: str
) -> dict[str, str] | None:
    """Return the values by column name, or None if a comma is missing between two fields."""
    values: dict[str, str] = {}
    for key, expression in fields:
        # bibtexparser's key is all the text since the last comma, which may include % comments.
        field_name = key.strip().rpartition("\n")[2].strip().lower()
        if field_name.startswith("%"):
            continue
        if any(_find_unenclosed("=", expression)):
            return None
        name, value = _get_column_name(field_name), _evaluate_value(expression, macros, location)
        values[name] = f"{values.get(name, '')} {value}" if name == "notes" else value
    return values


def _get_column_name(field_name: str) -> str:
    names = (name for name, pattern in _COLUMN_NAMES.items() if pattern.fullmatch(field_name))
    return next(names, field_name)


def _evaluate_value(expression: str, macros: Mapping[str, str], location: str) -> str:
    """Concatenate the literals and @string macros that `expression` joins with #."""
    bounds = [-1, *_find_unenclosed("#", expression), len(expression)]
    operands = (expression[start + 1 : end].strip() for start, end in pairwise(bounds))
    parts = [
        operand[1:-1]
        if operand[:1] + operand[-1:] in ("{}", '""')
        else macros.get(operand.lower(), operand)
        for operand in operands
    ]
    if len(parts) > 1 and sum(map(len, parts)) > MAX_ROW_CHARACTERS:
        raise FormicaryError(
            f"{location}: a value expands past the limit of {MAX_ROW_CHARACTERS:,} characters."
        )
    return "".join(parts)


def _find_unenclosed(operator: str, expression: str) -> Iterator[int]:
    """Yield the index of each `operator` in `expression` that is outside braces and quotes."""
    depth, is_quoted = 0, False
    for match in _VALUE_DELIMITER.finditer(expression):
        depth += (match[0] == "{") - (match[0] == "}")
        if not depth and match[0] == '"':
            is_quoted = not is_quoted
        elif not depth and not is_quoted and match[0] == operator:
            yield match.start()


def _inherit_fields(
    fields: dict[str, str], fields_by_key: Mapping[str, dict[str, str]]
) -> dict[str, str]:
    """Return `fields`, completed from the entries that `crossref` and `xdata` lead to."""
    merged, pending, visited_keys = dict(fields), [fields], set[str]()
    while pending:
        child = pending.pop(0)
        for key in re.findall(r"[^,\s]+", f"{child.get('xdata', '')},{child.get('crossref', '')}"):
            if key.lower() in visited_keys or not (parent := fields_by_key.get(key.lower())):
                continue
            visited_keys.add(key.lower())
            pending.append(parent)
            excluded = _NOT_INHERITED | _DATE_FIELDS if _DATE_FIELDS & {*merged} else _NOT_INHERITED
            for name, value in parent.items():
                if name not in excluded:
                    merged.setdefault(name, value)
            if "title" in parent:
                merged.setdefault("book title", parent["title"])
    return merged


def _convert_fields(fields: Mapping[str, str]) -> Fields:
    """Convert each field from LaTeX to text, and `author` to a list of names."""
    from bibtexparser.middlewares.names import split_multiple_persons_names

    converted: dict[str, str | list[str]] = {}
    for name, value in fields.items():
        if name == "author":
            names = split_multiple_persons_names(" ".join(value.split()))
            converted[name] = list(map(latex.convert_to_text, names))
        elif name in ("url", "doi"):
            converted[name] = latex.find_urls(value) or latex.unescape_url(value)
        else:
            converted[name] = value if name == "file" else latex.convert_to_text(value)
    if not converted.get("url"):
        converted["url"] = latex.find_urls(fields.get("howpublished", "") + fields.get("title", ""))
    return converted
