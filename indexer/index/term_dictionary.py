"""A sorted table from words to integers: term IDs for stems, and counts for unstemmed words."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from indexer.index.array_store import ArrayStore
from indexer.util.arrays import Array, concatenate_ranges

KEY_BYTES = 48
_KEY_DTYPE = np.dtype(f"S{KEY_BYTES}")
_KEY_TERMINATOR = b"\0"


def encode_key(word: str) -> bytes:
    """Return `word` as UTF-8, truncated at a character boundary to fewer than KEY_BYTES bytes."""
    encoded = word.encode(errors="replace")
    if len(encoded) < KEY_BYTES:
        return encoded
    return encoded[: KEY_BYTES - 1].decode(errors="ignore").encode()


def encode_keys(words: Iterable[str]) -> Array:
    """Return the key of each of `words`, as a fixed-width bytes array."""
    return np.array([encode_key(word) for word in words], _KEY_DTYPE)


def encode_word_entry(folded: str, spelling: str) -> bytes:
    """Return a word-list key: `folded`, then a tab and `spelling` in lowercase if that differs."""
    display_form = spelling.lower()
    return (folded if display_form == folded else f"{folded}\t{display_form}").encode()


def decode_word_entry(entry: bytes) -> tuple[str, str]:
    """Return the folded form and the display form of the word-list key `entry`."""
    folded, _, display_form = entry.decode().partition("\t")
    return folded, display_form or folded


@dataclass(frozen=True)
class TermDictionary:
    """Ascending fixed-width `keys`, which NumPy can binary-search, and their int32 `values`."""

    keys: Array
    values: Array

    def __len__(self) -> int:
        return len(self.keys)

    def get(self, *words: str) -> list[int]:
        """Return the values of those `words` that are present. For a few, it outruns `find`."""
        requested, size = [encode_key(word) for word in words], len(self.keys)
        indices = self.keys.searchsorted(np.array(requested, _KEY_DTYPE)).tolist()
        return [
            self.values.item(index)
            for index, word in zip(indices, requested)  # noqa: B905 - the keyword costs time here
            if index < size and self.keys.item(index) == word
        ]

    def find(self, requested_keys: Array) -> Array:
        """Return the value of each of `requested_keys`, or -1 for one that is absent."""
        if not len(self):
            return np.full(len(requested_keys), -1, np.int32)
        indices = np.minimum(self.keys.searchsorted(requested_keys), len(self) - 1)
        return np.where(self.keys[indices] == requested_keys, self.values[indices], -1)

    def select_prefix(self, prefix: str) -> TermDictionary:
        """Return a view of the entries whose keys start with `prefix`."""
        return self.select_prefix_range(prefix, prefix)

    def select_prefix_range(self, first_prefix: str, last_prefix: str) -> TermDictionary:
        """Return a view from the keys with `first_prefix` through the keys with `last_prefix`."""
        start = self.keys.searchsorted(encode_key(first_prefix))
        end = self.keys.searchsorted(encode_key(last_prefix) + b"\xff")
        return TermDictionary(self.keys[start:end], self.values[start:end])

    def merge_entries(self, entries: dict[bytes, int]) -> TermDictionary:
        """Return a copy with `entries` inserted. The values of a key that is in both are summed."""
        sorted_keys = sorted(entries)
        new_keys = np.array(sorted_keys, _KEY_DTYPE)
        new_values = np.array([entries[entry] for entry in sorted_keys], np.int32)
        indices, is_present = self.keys.searchsorted(new_keys), self.find(new_keys) >= 0
        values = self.values.copy()
        values[indices[is_present]] += new_values[is_present]
        return TermDictionary(
            np.insert(self.keys, indices[~is_present], new_keys[~is_present]),
            np.insert(values, indices[~is_present], new_values[~is_present]),
        )

    def write_packed(self, arrays: ArrayStore, name: str) -> None:
        """Store the dictionary in `arrays` as the `PackedDictionary` called `name`."""
        packed_keys = np.frombuffer(_KEY_TERMINATOR.join([*self.keys.tolist(), b""]), np.uint8)
        arrays.replace_columns(name, PackedDictionary(packed_keys, self.values))


@dataclass(frozen=True)
class PackedDictionary:
    """The stored form of a `TermDictionary`, whose `keys` are NUL-terminated instead of padded."""

    keys: Array
    values: Array

    @classmethod
    def from_store(cls, arrays: ArrayStore, name: str) -> Self:
        """Map the dictionary called `name`, which is empty if it has not been written yet."""
        if f"{name}_keys" not in arrays.catalog:
            return cls(np.empty(0, np.uint8), np.empty(0, np.int32))
        return arrays.read_columns(name, cls)

    def unpack_keys(self) -> TermDictionary:
        """Return the dictionary with its keys padded to KEY_BYTES, in memory."""
        sizes = np.diff(np.flatnonzero(self.keys == ord(_KEY_TERMINATOR)), prepend=-1)
        padded_keys = np.zeros(len(sizes) * KEY_BYTES, np.uint8)
        starts = np.arange(0, len(padded_keys), KEY_BYTES)
        padded_keys[concatenate_ranges(starts, starts + sizes)] = self.keys
        return TermDictionary(padded_keys.view(_KEY_DTYPE), self.values)
