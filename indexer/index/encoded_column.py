"""A read-only view that decodes the values of a compactly stored array as they are accessed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Self, overload

import numpy as np

from indexer.util.arrays import Array


@dataclass(frozen=True, slots=True)
class EncodedColumn:
    """Acts as the array `decode(codes)`, where `decode` works elementwise."""

    codes: Array
    decode: Callable[[Array], Array]

    @classmethod
    def from_ids(cls, ids: Array) -> Self:
        """View an array that `ArrayStore.append_ids` wrote as int32, whatever its stored dtype."""
        return cls(ids, lambda codes: codes.astype(np.int32, copy=False))

    def __len__(self) -> int:
        return len(self.codes)

    @overload
    def __getitem__(self, indices: slice) -> EncodedColumn: ...
    @overload
    def __getitem__(self, indices: Array | int) -> Array: ...
    def __getitem__(self, indices: slice | Array | int) -> EncodedColumn | Array:
        """Return the decoded values at `indices`. A slice returns a view, and decodes nothing."""
        if isinstance(indices, slice):
            return EncodedColumn(self.codes[indices], self.decode)
        return self.decode(self.codes[indices])

    def take(self, indices: Array, mode: Literal["raise", "clip"] = "raise") -> Array:
        """Return the decoded values at `indices`, like `numpy.take`."""
        return self.decode(self.codes.take(indices, mode=mode))

    def to_array(self) -> Array:
        return self.decode(self.codes)
