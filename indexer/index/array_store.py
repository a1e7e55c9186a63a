"""A directory of named, append-only arrays that can be written while others read it.

Each array is a raw file, and a catalog records its dtype and shape. Writers only append to files
or create new ones, so a reader that holds an older catalog keeps a consistent snapshot.
"""

import mmap
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Self

import msgspec
import numpy as np

from indexer.util.arrays import Array


class ArrayFile(msgspec.Struct, frozen=True, array_like=True):
    """A catalog entry. The file may be longer than `shape` requires."""

    file: str
    dtype: str
    shape: tuple[int, ...]

    @property
    def size(self) -> int:
        """The array's size in bytes."""
        return prod(self.shape) * np.dtype(self.dtype).itemsize


class ArrayStore:
    """The arrays in the directory `path`. Writing updates a private copy of `catalog`."""

    def __init__(self, path: Path, catalog: dict[str, ArrayFile]) -> None:
        self.path = path
        self.catalog = dict(catalog)

    def __getitem__(self, name: str) -> Array:
        """Map the array read-only. Raise OSError or ValueError if its file is missing or short."""
        entry = self.catalog[name]
        return np.frombuffer(self.map_buffer(name), entry.dtype).reshape(entry.shape)

    def map_buffer(self, name: str) -> mmap.mmap | bytes:
        """Map the array's raw bytes read-only."""
        return self._map_file(entry) if (entry := self.catalog[name]).size else b""

    def count_rows(self, name: str) -> int:
        """Return the length of the array, or 0 if there is no such array."""
        return self.catalog[name].shape[0] if name in self.catalog else 0

    def append_rows(self, name: str, rows: Array) -> None:
        """Append `rows`, cast to the array's dtype. A new array takes the dtype of `rows`."""
        entry = self.catalog.get(name) or ArrayFile(
            f"{name}.{uuid.uuid4().hex[:8]}.bin", rows.dtype.str, (0, *rows.shape[1:])
        )
        self._append_to_file(entry, np.ascontiguousarray(rows, entry.dtype))
        shape = (entry.shape[0] + len(rows), *entry.shape[1:])
        self.catalog[name] = ArrayFile(entry.file, entry.dtype, shape)

    def append_ids(self, name: str, ids: Array) -> None:
        """Append non-negative `ids` in 16 bits, or rewrite the array in 32 if one does not fit."""
        rows = narrow_ids(ids)
        if name in self.catalog and not np.can_cast(rows.dtype, self.catalog[name].dtype):
            self.replace_array(name, self[name].astype(rows.dtype))
        self.append_rows(name, rows)

    def replace_array(self, name: str, rows: Array) -> None:
        """Write `rows` to a new file, and leave the array's old file to its readers."""
        self.catalog.pop(name, None)
        self.append_rows(name, rows)

    def read_columns[Columns](self, prefix: str, columns_type: type[Columns]) -> Columns:
        """Map a dataclass of arrays and `Strings`, whose fields are stored as `prefix`_FIELD."""
        names = (f"{prefix}_{field}" for field in columns_type.__annotations__)
        return columns_type(
            *(
                Strings(self.map_buffer(name), self[f"{name}_bounds"])
                if f"{name}_bounds" in self.catalog
                else self[name]
                for name in names
            )
        )

    def append_columns(self, prefix: str, columns: object) -> None:
        """Append each array or `Strings` field of the dataclass `columns` to `prefix`_FIELD."""
        for field, column in vars(columns).items():
            if isinstance(column, Strings):
                self._append_strings(f"{prefix}_{field}", column)
            else:
                self.append_rows(f"{prefix}_{field}", column)

    def replace_columns(self, prefix: str, columns: object) -> None:
        """Replace `prefix`_FIELD with each array field of the dataclass `columns`."""
        for field, column in vars(columns).items():
            self.replace_array(f"{prefix}_{field}", column)

    def _append_strings(self, name: str, strings: Strings) -> None:
        bounds = strings.bounds + self.count_rows(name)
        self.append_rows(f"{name}_bounds", bounds[1:] if name in self.catalog else bounds)
        self.append_rows(name, np.frombuffer(strings.buffer, np.uint8))

    def _map_file(self, entry: ArrayFile) -> mmap.mmap | bytes:
        with (self.path / entry.file).open("rb") as file:
            return mmap.mmap(file.fileno(), entry.size, access=mmap.ACCESS_READ, trackfd=False)

    def _append_to_file(self, entry: ArrayFile, rows: Array) -> None:
        with (self.path / entry.file).open("ab") as file:
            # An interrupted update may have left rows that are in no catalog.
            file.truncate(entry.size)
            file.write(rows.data)


def narrow_ids(ids: Array) -> Array:
    """Return non-negative `ids` as uint16 if all of them fit, and otherwise as int32."""
    return ids.astype(np.uint16 if ids.max(initial=0) < 2**16 else np.int32, copy=False)


@dataclass(frozen=True)
class Strings:
    """Concatenated UTF-8 strings. String i is `buffer[bounds[i]:bounds[i + 1]]`."""

    buffer: mmap.mmap | bytes
    bounds: Array

    @classmethod
    def from_iterable(cls, strings: Iterable[str]) -> Self:
        encoded = [string.encode(errors="replace") for string in strings]
        return cls(b"".join(encoded), np.cumsum([0, *map(len, encoded)]))

    def take(self, indices: Array) -> list[str]:
        """Return the strings at `indices`, like `numpy.take`."""
        return self.decode_spans(self.bounds[indices], self.bounds[indices + 1])

    def get_joined_bytes(self, start: int, end: int) -> bytes:
        """Return the bytes of the strings from index `start` up to, but excluding, `end`."""
        return self.buffer[self.bounds[start] : self.bounds[end]]

    def find(self, string: str) -> Iterator[int]:
        """Yield the indices of the strings that equal `string`, unless it is empty."""
        encoded, start = string.encode(errors="replace"), -1
        while encoded and (start := self.buffer.find(encoded, start + 1)) >= 0:
            index = int(self.bounds.searchsorted(start, "right")) - 1
            if (self.bounds[index], self.bounds[index + 1]) == (start, start + len(encoded)):
                yield index

    def decode_spans(self, starts: Array, ends: Array) -> list[str]:
        """Decode `buffer[start:end]` for each pair of byte offsets in `starts` and `ends`."""
        spans = zip(starts.tolist(), ends.tolist(), strict=True)
        return [self.buffer[start:end].decode() for start, end in spans]
