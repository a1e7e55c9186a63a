"""NumPy helpers that indexing and searching share."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]

_MAX_LOOP_CANDIDATES = 16
_MAX_LOOKUP_TABLE_SIZE = 4_000_000  # a lookup table is many times faster than a binary search


def concatenate_ranges(starts: Array, ends: Array) -> Array:
    """Return the concatenation of `arange(start, end)` for each pair of `starts` and `ends`."""
    sizes = ends - starts
    return np.asarray(np.repeat(ends - np.cumsum(sizes), sizes) + np.arange(sizes.sum()))


def compute_membership_mask(values: Array, candidates: Collection[int]) -> Array:
    """Return a boolean array of the shape of `values` that is True where one is in `candidates`.

    This equals `np.isin`, whose setup cost dominates for the few terms of a query.
    """
    if len(candidates) > _MAX_LOOP_CANDIDATES:
        return np.isin(values, list(candidates))
    mask = np.zeros(values.shape, bool)
    for value in map(int, candidates):
        mask |= values == value
    return mask


def find_indices(sorted_keys: Array, values: Array) -> Array:
    """Return the index of each of `values` in `sorted_keys`, or `len(sorted_keys)` if absent."""
    if (
        sorted_keys[0] >= 0
        and sorted_keys[-1] < _MAX_LOOKUP_TABLE_SIZE
        and values.min(initial=0) >= 0
    ):
        table = np.full(sorted_keys[-1] + 2, len(sorted_keys), np.int32)
        table[sorted_keys] = np.arange(len(sorted_keys))
        return table.take(values, mode="clip")
    indices = sorted_keys.searchsorted(values)
    return np.where(sorted_keys.take(indices, mode="clip") == values, indices, len(sorted_keys))


def select_top_k(values: Array, k: int) -> Array:
    """Return the indices of the `k` highest `values`, highest first. Ties go to the lower index."""
    if len(values) <= 3 * k:
        return (-values).argsort(kind="stable")[:k]
    (candidates,) = (values >= np.partition(values, -k)[-k]).nonzero()
    order = (-values.take(candidates)).argsort(kind="stable")
    return np.asarray(candidates.take(order[:k]))
