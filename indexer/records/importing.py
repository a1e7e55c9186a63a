"""Adds the rows of one file, or of one call to the Python API, to the page store."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from pathlib import Path

import msgspec
from msgspec.structs import replace

from indexer.extract.records.columns import Columns, Row, escape_surrogates
from indexer.extract.records.files import read_rows
from indexer.extract.records.pages import build_page, get_record_key
from indexer.page import Page
from indexer.records.matching import (
    Matches,
    Signature,
    match_by_content,
    match_by_key,
    match_within_file,
)
from indexer.store.records import Record, RecordRepository
from indexer.util.plural import format_count
from indexer.util.progress import ProgressCallback

_PROGRESS_INTERVAL_ROWS = 1_000
#: For each role, the attributes of a page that has no column in that role.
_EMPTY_ATTRIBUTES: dict[str, dict[str, object]] = {
    "title": {"title": ""},
    "text": {"text": "", "sections": ()},
    "url": {"url": ""},
    "authors": {"authors": (), "side_texts": ()},
    "year": {"published": ""},
}


class Added(msgspec.Struct):
    """The outcome of adding records.

    records:  the number of rows that were stored.
    repeated: how many of those replaced an earlier row of the same file.
    skipped:  a line for each row that could not be indexed.
    columns:  a line for each file, on how its columns were used.
    replaced: how many rows replaced a record that was already stored.
    notes:    warnings for the user, such as that ids were already in use.
    """

    records: int = 0
    repeated: int = 0
    skipped: list[str] = []
    columns: list[str] = []
    replaced: int = 0
    notes: list[str] = []


class RecordImporter:
    """Writes within the caller's transaction, and accumulates the outcome in `added`."""

    def __init__(self, records: RecordRepository, progress: ProgressCallback) -> None:
        self._records, self._progress = records, progress
        self._id_suffixes = Counter[str]()
        self.added = Added()

    def add_items(self, items: Iterable[dict[str, object]], columns: Columns) -> None:
        """Add `items` from the Python API. An item replaces any record with its id or URL."""
        rows = (columns.build_row(f"record {number}", item) for number, item in enumerate(items, 1))
        staged = self._stage_rows(rows, source="", location="")
        incoming = self._drop_repeats(staged)
        keyless = [row for row in incoming if not row.key]
        self.added.columns.append(str(columns))
        matches = self._match_ids(incoming)
        matches |= match_within_file(keyless, self._find_candidates(keyless, columns))
        self._store_staged(staged, incoming, matches, columns, id_prefix="")

    def add_file(
        self,
        path: Path,
        encoding: str,
        column_overrides: Mapping[str, str],
        *,
        replace_existing: bool,
        prune: bool,
    ) -> None:
        """Add the rows of `path`. `column_overrides` is the `overrides` of `Columns`.

        With `replace_existing`, a row replaces any record that has its id. With `prune`, the
        records from `path` that match no row are deleted, unless a row could not be read.
        """
        source, skipped_count = escape_surrogates(str(path.resolve())), len(self.added.skipped)
        columns = Columns(column_overrides, self._records.get_omitted_columns(source))
        staged = self._stage_rows(read_rows(path, encoding, columns), source, f"{path}, ")
        incoming = self._drop_repeats(staged)
        previous = self._load_signatures("source", source, columns) if incoming else []
        matches = self._match_ids(incoming) if replace_existing else {}
        overwritten_keys = {row.key for row, old in matches.items() if old.source != source}
        self._records.delete_records(old.id for old in previous if old.key in overwritten_keys)
        previous = [old for old in previous if old.key not in overwritten_keys]
        matches |= self._match_file(
            [row for row in incoming if row not in matches], previous, columns
        )

        # A renamed file inherits the omitted columns of the file that it updates.
        updated_sources = {old.source for old in matches.values()} - {source, ""}
        for updated_source in updated_sources:
            columns.omit_columns(self._records.get_omitted_columns(updated_source))
        self._records.set_omitted_columns(source, columns.omitted_names)
        renamed_ids = self._store_staged(
            staged, incoming, matches, columns, f"{escape_surrogates(path.name)}:"
        )
        self.added.columns.append(f"{path}: {columns}")
        if renamed_ids:
            self.added.notes.append(
                f"{path}: other records already have the ids of "
                f"{format_count(len(renamed_ids), 'row')}, so these got new ids such as "
                f"{renamed_ids[0]!r}. To replace those records instead, "
                "add the file again with --replace."
            )

        replaced_ids = {old.id for old in matches.values()}
        absent_ids = [old.id for old in previous if old.id not in replaced_ids]
        absent = (
            f"{format_count(len(absent_ids), 'record')} from an earlier version that this one lacks"
        )
        if absent_ids and prune and len(self.added.skipped) == skipped_count:
            self._records.delete_records(absent_ids)
            self.added.notes.append(f"{path}: removed {absent}.")
        elif absent_ids:
            hint = (
                "No record is removed while rows are skipped." if prune else "--prune removes them."
            )
            self.added.notes.append(f"{path}: kept {absent}. {hint}")
        self._drop_excluded_columns([source] if absent_ids else [], columns)
        self._drop_excluded_columns(updated_sources if columns.omitted_names else [], columns)

    def _stage_rows(self, rows: Iterable[Row], source: str, location: str) -> list[Signature]:
        """Stage the page of each valid row, and return their signatures in order.

        Invalid rows are reported in `added.skipped`, with `location` as the prefix.
        """
        signatures = []
        for row in rows:
            try:
                page = build_page(row)
            except ValueError as error:
                self.added.skipped.append(f"{location}{row.location}: {error}")
                continue
            self._records.append_staged(page)
            signatures.append(Signature.from_record(Record(page, source, get_record_key(row))))
            self.added.records += 1
            if not self.added.records % _PROGRESS_INTERVAL_ROWS:
                self._progress("Reading", self.added.records, None)
        return _drop_shared_url_keys(signatures)

    def _drop_repeats(self, rows: list[Signature]) -> list[Signature]:
        """Deduplicate `rows` by key, or by content if they have none. The last duplicate wins."""
        distinct: dict[Hashable, Signature] = {row.key or row.get_content(): row for row in rows}
        self.added.repeated += len(rows) - len(distinct)
        return list(distinct.values())

    def _match_ids(self, rows: Iterable[Signature]) -> Matches:
        """Match each of `rows` with the stored record, from any source, whose id is its key."""
        return {
            row: Signature.from_record(record)
            for row in rows
            if row.key
            for record in self._records.find_by_column("id", row.key)
        }

    def _match_file(
        self, rows: list[Signature], previous_records: list[Signature], columns: Columns
    ) -> Matches:
        """Match `rows` with the `previous_records` of their file, then with other sources'."""
        matches = self._match_source(
            rows, previous_records, match_by_key(rows, previous_records, verify=False), True
        )
        remaining = [row for row in rows if row not in matches]
        candidates = defaultdict[str, list[Signature]](list)
        for old in self._find_candidates(remaining, columns):
            if old.source != rows[0].source:
                candidates[old.source].append(old)
        for source, stored in sorted(candidates.items(), key=lambda item: -len(item[1])):
            if any(not row.key for row in remaining):
                stored = self._load_signatures("source", source, columns)
            by_key = match_by_key(remaining, stored, verify=True)
            matches |= self._match_source(remaining, stored, by_key, False)
            remaining = [row for row in remaining if row not in matches]
        return matches

    @staticmethod
    def _match_source(
        rows: list[Signature], stored: list[Signature], by_key: Matches, is_same_path: bool
    ) -> Matches:
        """Extend the matches `by_key` with content matches among one source's `stored` records.

        A row that has an explicit id is matched only by that id.
        """
        without_id = [row for row in rows if row in by_key or row.key in ("", row.url)]
        return match_by_content(without_id, stored, by_key, is_same_path)

    def _find_candidates(self, rows: list[Signature], columns: Columns) -> list[Signature]:
        """Return the stored records that share a key, or a keyless row's id or title."""
        lookups = dict.fromkeys(
            lookup
            for row in rows
            for lookup in (
                [("record_key", row.key)] if row.key else [("id", row.id), ("title", row.title)]
            )
            if lookup[1]
        )
        candidates = (old for lookup in lookups for old in self._load_signatures(*lookup, columns))
        return list({old.id: old for old in candidates}.values())

    def _load_signatures(self, column: str, value: str, columns: Columns) -> list[Signature]:
        """Return the signatures of the stored records whose SQL `column` equals `value`.

        Fields that `columns` excludes are ignored.
        """
        return [
            Signature.from_record(record._replace(page=_drop_excluded_fields(record.page, columns)))
            for record in self._records.find_by_column(column, value)
        ]

    def _store_staged(
        self,
        staged: list[Signature],
        incoming: list[Signature],
        matches: Matches,
        columns: Columns,
        id_prefix: str,
    ) -> list[str]:
        """Store the `staged` pages that are in `incoming`, replacing their `matches`.

        Return the new ids of the rows whose key was already in use. These start with `id_prefix`.
        """
        renamed_ids, to_store = [], set(incoming)
        # Of several rows that match one record, only the first replaces it.
        matches = dict({old.id: (new, old) for new, old in reversed(matches.items())}.values())
        for page, row in zip(self._records.drain_staged() if staged else (), staged, strict=True):
            if row not in to_store:
                continue
            old = matches.get(row)
            if old and _has_outdated_id(old, row):
                self._records.delete_records([old.id])
                old = None
            if old:
                record_id = old.id
            elif row.key and self._records.has_id(row.key):
                renamed_ids.append(record_id := self._find_free_id(id_prefix + row.key))
            else:
                record_id = self._find_free_id(row.id)
            self._records.put_record(
                Record(
                    replace(_drop_excluded_fields(page, columns), id=record_id), row.source, row.key
                )
            )
        self.added.replaced += len(matches)
        return renamed_ids

    def _find_free_id(self, preferred_id: str) -> str:
        """Return `preferred_id`, with a numeric suffix if it is already in use."""
        record_id = preferred_id
        while self._records.has_id(record_id):
            self._id_suffixes[preferred_id] += 1
            record_id = f"{preferred_id}-{self._id_suffixes[preferred_id] + 1}"
        return record_id

    def _drop_excluded_columns(self, sources: Iterable[str], columns: Columns) -> None:
        """Remove the columns that `columns` excludes from the stored records of `sources`."""
        for source in sources:
            changed = [
                record._replace(page=page)
                for record in self._records.find_by_column("source", source)
                if (page := _drop_excluded_fields(record.page, columns)) != record.page
            ]
            for record in changed:
                self._records.put_record(record)


def _drop_excluded_fields(page: Page, columns: Columns) -> Page:
    """Return `page` without the extra fields and the roles whose columns are excluded."""
    fields = tuple(field for field in page.fields if not columns.is_excluded(field[0]))
    cleared = {
        name: value
        for role in columns.list_omitted_roles()
        for name, value in _EMPTY_ATTRIBUTES.get(role, {}).items()
    }
    return replace(page, fields=fields, **cleared)


def _drop_shared_url_keys(rows: list[Signature]) -> list[Signature]:
    """Return `rows`, without the keys that are a URL which rows with different titles share."""
    titles_by_url = defaultdict[str, set[str]](set)
    for row in rows:
        if row.key and row.key == row.url:
            titles_by_url[row.url].add(row.title)
    return [
        dataclasses.replace(row, key="") if len(titles_by_url.get(row.key, ())) > 1 else row
        for row in rows
    ]


def _has_outdated_id(old: Signature, new: Signature) -> bool:
    """Return whether the id of `old` holds a key or URL that `new` no longer has."""
    # A record without a source may have a hash as its key.
    is_from_key = old.source and old.key and old.id.endswith(old.key)
    origin = old.key if is_from_key else old.url if old.id.startswith(old.url) else ""
    return bool(origin) and origin not in (new.key, new.url)
