"""Reads formats with a tag at the start of each line: RIS, MEDLINE and Web of Science text."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from indexer.extract.records.columns import Columns, Row
from indexer.extract.records.reference_fields import normalize_fields

DASH = r"[-–](?:\s|$)"  # a word processor may have changed the hyphen and its spaces

_SHARED_TAGS = {"TI": "title", "AB": "abstract", "AU": "authors", "PY": "year", "LA": "language"}
#: In these columns each line is one value. In the others, the lines are one wrapped text.
_SEPARATORS = {"keywords": "; ", "MeSH": "; "} | dict.fromkeys(
    ("authors", "creators", "full author names", "url"), "\n"
)


@dataclass(frozen=True)
class TaggedFormat:
    """One format's syntax and column names.

    `tag_pattern` matches the start of a line and captures its tag; any other line continues the
    previous one. `first_tag` starts a record. A tag that `column_names` lacks is its own name.
    """

    tag_pattern: re.Pattern[str]
    first_tag: str
    column_names: Mapping[str, str]

    def read_rows(self, path: Path, lines: Iterable[str], columns: Columns) -> Iterator[Row]:
        import rispy

        class Parser(rispy.RisParser):  # type: ignore[misc]
            START_TAG = self.first_tag
            parse_line = staticmethod(self._parse_line)

        # rispy drops a record that has no end tag, so one is appended.
        end_line = next(line for line in ("ER  - ", "ER") if self.tag_pattern.match(line))
        for line_number, entry in self._split_entries(lines):
            tags = {tag: tag for tag, _ in map(self._parse_line, entry) if tag}
            parser = Parser(mapping=tags, list_tags=list(tags), delimiter_tags_mapping={})
            (record,) = parser.parse_lines(iter([*entry, end_line]))
            yield columns.build_row(
                f"line {line_number}", normalize_fields(self._merge_fields(record))
            )

    def _parse_line(self, line: str) -> tuple[str | None, str]:
        match = self.tag_pattern.match(line)
        return (match[1], line[match.end() :].strip()) if match else (None, line.strip())

    def _merge_fields(self, record: Mapping[str, str | list[str]]) -> dict[str, str]:
        """Return the text of each column. Tags with the same column name are merged."""
        parts: dict[str, list[str]] = {}
        for tag, value in record.items():
            name = self.column_names.get(tag, tag)
            parts.setdefault(name, []).extend([value] if isinstance(value, str) else value)
        return {
            name: _SEPARATORS.get(name, " ").join(values).strip() for name, values in parts.items()
        }

    def _split_entries(self, lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
        """Yield the number of each record's first line, and its lines that are not blank."""
        start, entry = 0, list[str]()
        for number, line in enumerate((raw_line.strip("\r\n\ufeff") for raw_line in lines), 1):
            if self._parse_line(line)[0] == self.first_tag:
                if entry:
                    yield start, entry
                start, entry = number, []
            if start and line.strip():
                entry.append(line)
        if entry:
            yield start, entry


RIS = TaggedFormat(
    re.compile(rf"([A-Z][A-Z0-9])\s\s?{DASH}"),
    "TY",
    _SHARED_TAGS
    | {
        "T1": "primary title",
        "CT": "original title",
        "TT": "translated title",
        "BT": "book title",
        "ST": "short title",
        "N2": "summary",
        "A1": "creators",
        "Y1": "publication date",
        "DA": "date",
        "UR": "url",
        "LK": "url",
        "DO": "DOI",
        "KW": "keywords",
        "ID": "reference id",
        "N1": "notes",
        "RN": "notes",
        "L1": "file",
        "L2": "file attachments",
        "L4": "local url",
    },
)
MEDLINE = TaggedFormat(
    re.compile(rf"([A-Z]{{2,4}})\s*(?<=^....){DASH}"),
    "PMID",
    _SHARED_TAGS
    | {
        "TT": "original title",
        "BTI": "book title",
        "OAB": "other abstract",
        "FAU": "full author names",
        "CN": "corporate authors",
        "DP": "publication date",
        "MH": "MeSH",
    },
)
WEB_OF_SCIENCE = TaggedFormat(
    re.compile(r"([A-Z][A-Z0-9])(?: |$)"),
    "PT",
    _SHARED_TAGS
    | {
        "AF": "full author names",
        "CA": "corporate authors",
        "ID": "Keywords Plus",
        "DE": "keywords",
        "SO": "source",
        "DI": "DOI",
        "NT": "notes",
    },
)
