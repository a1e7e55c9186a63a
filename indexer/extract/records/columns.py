"""Assigns a record's columns to roles such as title and text, and excludes private columns."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain

from indexer.extract.records.private_columns import is_private_column
from indexer.util.errors import FormicaryError

MAX_ROW_CHARACTERS = 20_000_000

#: The normalized column names that have each role by default, the most specific first.
ROLES = {
    "id": "id docid documentid",
    "url": "url link href uri urls",
    "title": "title articletitle documenttitle primarytitle headline name booktitle",
    "text": "text body content contents snippet description abstract abstractnote summary",
    "html": "html",
    "language": "language lang articlelanguage",
    "authors": "authors author authorfullnames authornames creators creator",
    "year": "year publicationyear pubyear publicationdate published issued date",
}
OMIT, SEARCH = "omit", "search"
_REPEAT_SUFFIX = re.compile(r" \(column \d+\)$")
_CONTROL_SEQUENCE = re.compile(r"\x00|\x1b\[[\d;]*m")  # NUL, or a terminal colour code
_MAX_VALUE_DEPTH = 4  # deeper levels of a nested value are ignored


@dataclass(frozen=True)
class Row:
    """One input record, or the error that prevented reading it.

    location:         its position in the file, such as "line 3".
    values:           its text by role. It is empty if `error` is set.
    extra_fields:     the text of the columns that have no role, by column name.
    is_outside_table: whether the error is about a stray cell or a sheet that holds no records.
    """

    location: str
    values: dict[str, str]
    error: str = ""
    extra_fields: dict[str, str] = field(default_factory=dict)
    is_outside_table: bool = False


class Columns:
    """Assigns roles to the columns of one file, and excludes those that must not be indexed.

    `overrides` maps a role to a column name, or to "" for no column. It maps `OMIT` and `SEARCH` to
    comma-separated names: the columns to exclude, and those to index although they look private.
    `previously_omitted` holds the `omitted_names` with which the file was last added.
    """

    def __init__(
        self, overrides: Mapping[str, str] | None = None, previously_omitted: Iterable[str] = ()
    ) -> None:
        self._overrides = {role.lower(): name for role, name in (overrides or {}).items()}
        to_omit, to_search = (_split_names(self._overrides.pop(key, "")) for key in (OMIT, SEARCH))
        if unknown := self._overrides.keys() - ROLES.keys():
            raise FormicaryError(
                f"{min(unknown)!r} is not a column role. "
                f"Choose from {', '.join(ROLES)}, {OMIT}, {SEARCH}."
            )
        self._required_names = [*filter(None, self._overrides.values()), *to_omit, *to_search]
        assigned_names = set(map(normalize_column_name, self._overrides.values()))
        self._included_names = assigned_names | set(map(normalize_column_name, to_search))
        for name in to_omit:
            if normalize_column_name(name) in self._included_names:
                raise FormicaryError(f"The column {name!r} cannot be both omitted and indexed.")
        omitted_names = {*previously_omitted, *map(normalize_column_name, to_omit)}
        self.omitted_names = omitted_names - self._included_names
        self._excluded_names: dict[str, None] = {}
        self._nested_names: set[str] = set()
        unavailable_names = assigned_names | self.omitted_names
        self._candidates_by_role = {
            role: [name for name in names.split() if name not in unavailable_names]
            for role, names in ROLES.items()
        }
        self._candidates_by_role |= {
            role: [normalize_column_name(name)] if name else []
            for role, name in self._overrides.items()
        }
        self.known_names = frozenset(chain(*self._candidates_by_role.values()))
        self._original_names: dict[str, str] = {}  # the first spelling of each normalized name
        # The role "" holds the extra fields. The inner dicts are ordered sets.
        self._used_names_by_role: dict[str, dict[str, None]] = {role: {} for role in (*ROLES, "")}

    def is_excluded(self, name: str) -> bool:
        """Return whether the column or nested key `name` must not be stored. If so, record it."""
        name = _REPEAT_SUFFIX.sub("", name)  # A table appends this to a repeated heading.
        normalized_name = normalize_column_name(name)
        is_excluded = normalized_name in self.omitted_names or (
            normalized_name not in self._included_names
            and normalized_name not in self.known_names
            and is_private_column(name)
        )
        if is_excluded:
            self._excluded_names[name] = None
        return is_excluded

    def omit_columns(self, normalized_names: Iterable[str]) -> None:
        """Exclude these extra fields too, unless they were explicitly included."""
        self.omitted_names |= set(normalized_names) - self._included_names

    def list_omitted_roles(self) -> list[str]:
        """Return the roles that no column filled because their usual column is omitted."""
        if not self.omitted_names:
            return []
        return [
            role
            for role, names in ROLES.items()
            if not any(self._used_names_by_role[role]) and self.omitted_names & set(names.split())
        ]

    def build_row(self, location: str, item: object) -> Row:
        """Convert `item`, a dict of values by column name, to a row, and record the columns used.

        An invalid `item` gives a row with `error` set.
        """
        if not isinstance(item, dict):
            return Row(location, {}, "not a JSON object")
        # Elasticsearch and OpenSearch put a hit's fields beside its id.
        fields = (
            item["_source"] | {"_id": item.get("_id")}
            if isinstance(item.get("_source"), dict)
            else item
        )
        value_by_name: dict[str, object] = {}
        for name, value in fields.items():
            normalized_name = normalize_column_name(str(name))
            while normalized_name in value_by_name:  # for example, "Title" and "title"
                normalized_name += "2"
            self._original_names.setdefault(normalized_name, str(name))
            if not self.is_excluded(str(name)):
                value_by_name[normalized_name] = value
        values = {}
        for role, names in self._candidates_by_role.items():
            nonempty_names = (key for key in names if value_by_name.get(key) not in (None, "", []))
            name = next(
                (key for key in nonempty_names if role != "url" or _is_text(value_by_name[key])), ""
            )
            value = value_by_name.get(name, "") if name else ""
            if name and role != "year":  # The whole date is also kept as a field.
                del value_by_name[name]
            if role in ("title", "text", "html", "id") and not _is_text(value):
                return Row(location, {}, f"its {role} is not text")
            values[role] = self._to_text(value)
            self._used_names_by_role[role][name] = None
        texts = {
            name: text for name, value in value_by_name.items() if (text := self._to_text(value))
        }
        self._used_names_by_role[""].update(dict.fromkeys(texts))
        extra_fields = {
            escape_surrogates(self._original_names[name]): text for name, text in texts.items()
        }
        if sum(map(len, chain(values.values(), extra_fields.values()))) > MAX_ROW_CHARACTERS:
            return Row(location, {}, f"longer than the limit of {MAX_ROW_CHARACTERS:,} characters")
        return Row(location, values, extra_fields=extra_fields)

    def validate_names(self, source: object) -> None:
        """Raise FormicaryError if a requested column, or any title or text column, is missing.

        Call this after the last row. `source` names the input in the message.
        """
        available_names = ", ".join(map(repr, self._original_names.values()))
        present_names = self._original_names.keys() | self._nested_names
        for name in self._required_names:
            if present_names and normalize_column_name(name) not in present_names:
                raise FormicaryError(
                    f"{source} has no column named {name!r}, only {available_names}."
                )
        has_content_column = any(
            name in self._original_names
            for role in ("title", "text", "html")
            for name in self._candidates_by_role[role]
        )
        if self._original_names and not has_content_column:
            raise self.build_missing_column_error(source, available_names)

    def build_missing_column_error(self, source: object, available_names: str) -> FormicaryError:
        """Return the error for a `source` whose `available_names` include no title or text."""
        expected_names = (
            " or ".join(map(repr, filter(None, self._overrides.values()))) or "title or text"
        )
        return FormicaryError(
            f"{source} has no column named {expected_names}, only {available_names[:300]}. "
            "Select the columns, as in --column title=NAME --column text=NAME."
        )

    def format_roles(self) -> str:
        """Return a sentence that lists the columns that were used for each role."""
        clauses = []
        for role in ROLES:
            used_names = filter(None, self._used_names_by_role[role])
            if names := [repr(self._original_names[name]) for name in used_names]:
                clauses.append(f"{role} from {' or '.join(names)}")
        return ", ".join(clauses) + "."

    def __str__(self) -> str:
        searchable = [
            self._original_names[name]
            for name in self._used_names_by_role[""]
            if name not in self._used_names_by_role["year"] and name not in self.omitted_names
        ]
        names_by_label = {"Also searchable": searchable, "Left out": list(self._excluded_names)}
        sentences = [
            f"{label}: {', '.join(names)}." for label, names in names_by_label.items() if names
        ]
        if any(
            normalize_column_name(name) not in self.omitted_names for name in self._excluded_names
        ):
            sentences.append("To index a column that looks private, add --column search=NAME.")
        return " ".join([self.format_roles(), *sentences])

    def _to_text(self, value: object) -> str:
        """Return `value` as stripped text, with normalized newlines and no control sequences."""
        text = (
            value
            if isinstance(value, str)
            else "\n".join(self._iter_texts(value, _MAX_VALUE_DEPTH))
        )
        text = _CONTROL_SEQUENCE.sub("", text)
        return escape_surrogates(text).strip().replace("\r\n", "\n").replace("\r", "\n")

    def _is_private_entry(self, entry: dict[object, object]) -> bool:
        """Return whether `entry` is marked non-public, or is a name-value pair of excluded data."""
        if entry.get("public") is False or True in (entry.get("private"), entry.get("internal")):
            return True
        name = entry.get("name") or entry.get("key") or entry.get("label")
        if "value" not in entry or not isinstance(name, str):
            return False
        self._nested_names.add(normalize_column_name(name))
        return self.is_excluded(name)

    def _iter_texts(self, value: object, depth: int) -> Iterator[str]:
        """Yield the scalars of `value` down to `depth` levels, except under excluded keys."""
        if isinstance(value, dict) and depth:
            self._nested_names.update(normalize_column_name(str(key)) for key in value)
            if self._is_private_entry(value):
                return
            parts = (part for key, part in value.items() if not self.is_excluded(str(key)))
            yield " ".join(text for part in parts for text in self._iter_texts(part, depth - 1))
        elif isinstance(value, list) and depth:
            yield from (text for part in value for text in self._iter_texts(part, depth - 1))
        elif not isinstance(value, dict | list | None):
            yield str(value)


def _split_names(comma_separated: str) -> list[str]:
    return [name.strip() for name in comma_separated.split(",") if name.strip()]


def _is_text(value: object) -> bool:
    """Return whether `value` is a scalar or a list of strings."""
    if isinstance(value, list):
        return all(isinstance(part, str) for part in value)
    return not isinstance(value, dict)


def escape_surrogates(text: str) -> str:
    """Return `text` with lone surrogates backslash-escaped, since UTF-8 cannot encode them."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


@lru_cache(1024)
def normalize_column_name(name: str) -> str:
    """Return `name` in lowercase, with only its letters and digits."""
    return re.sub(r"[\W_]", "", name).lower()
