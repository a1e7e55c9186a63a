"""Sampling, and assignment of out-of-sample items by RFC-MDE's distance to the centers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clustering.algorithms.relational import EPSILON, RelationalDistances, compute_fuzzy_memberships
from clustering.algorithms.rfc_mde import RfcMdeParameters, estimate_scales
from clustering.assignment import MIN_CONFIDENT_MEMBERSHIP, OUTLIER_WEIGHT
from clustering.partition import Array, compute_robust_weights

_RFC_MDE_DEFAULTS = RfcMdeParameters()
_N_NEIGHBORS = 8
_MAX_BATCH_CELLS = 2_000_000


def draw_stratified_sample(strata: Array, sort_keys: Array, size: int) -> Array:
    """Return the ascending indices of `size` items: those with each stratum's lowest `sort_keys`.

    `strata` and `sort_keys` are (n_items,). A stratum's share is proportional to the square root of
    its size, so that a small stratum is represented beside a large one.
    """
    order = np.lexsort((sort_keys, strata))
    _, stratum_starts, sizes = np.unique(strata[order], return_index=True, return_counts=True)
    ranks = np.arange(len(order)) - np.repeat(stratum_starts, sizes)
    priorities = ranks / np.repeat(np.sqrt(sizes), sizes)
    sample: Array = order[np.argsort(priorities, kind="stable")[:size]]
    sample.sort()
    return sample


def map_batches[Columns: tuple[Array, ...]](
    process_batch: Callable[[slice], Columns], n_items: int, n_sampled: int
) -> Columns:
    """Call `process_batch` on slices of range(`n_items`), and concatenate each returned field.

    The slices are sized so that no (n_items, n_sampled) matrix has to be in memory at once.
    """
    batch_size = max(_MAX_BATCH_CELLS // max(n_sampled, 1), 1)
    batches = [
        process_batch(slice(start, start + batch_size))
        for start in range(0, max(n_items, 1), batch_size)
    ]
    return type(batches[0])(*map(np.concatenate, zip(*batches, strict=True)))


class Prediction(NamedTuple):
    """Each item's nearest cluster, and its membership and robust weight there, as (n_items,)."""

    cluster_ids: Array
    memberships: Array
    weights: Array

    @classmethod
    def from_distances(cls, squared_distances: Array, scales: Array) -> Prediction:
        """Predict from (n_clusters, n_items) `squared_distances` and (n_clusters, 1) `scales`."""
        nearest = squared_distances.argmin(axis=0)
        memberships = compute_fuzzy_memberships(
            np.maximum(squared_distances, EPSILON), _RFC_MDE_DEFAULTS.fuzzifier
        ).max(axis=0)
        return cls(
            nearest,
            memberships,
            compute_robust_weights(squared_distances.min(axis=0), scales[nearest, 0]),
        )

    @property
    def is_outlier(self) -> Array:
        """An (n_items,) mask of the items whose robust weight and membership are both low."""
        return np.asarray(
            (self.weights < OUTLIER_WEIGHT) & (self.memberships < MIN_CONFIDENT_MEMBERSHIP)
        )


class Neighbors(NamedTuple):
    """Each item's nearest neighbors in a sample.

    indices: (n_items, n_neighbors) indices into the sample.
    weights: (n_items, n_neighbors) squared similarities.
    """

    indices: Array
    weights: Array

    @classmethod
    def from_similarities(cls, similarities: Array) -> Neighbors:
        """Select the nearest neighbors from (n_items, n_sampled) `similarities`."""
        n_neighbors = min(_N_NEIGHBORS, similarities.shape[1])
        nearest = np.argpartition(similarities, -n_neighbors, axis=1)[:, -n_neighbors:].copy()
        return cls(nearest, np.square(np.take_along_axis(similarities, nearest, axis=1)))

    def compute_max_similarity(self, sample_ids: Array, item_ids: Array) -> Array:
        """Return the (n_items,) highest similarity of each item to a neighbor other than itself.

        `sample_ids` (n_sampled,) and `item_ids` (n_items,) identify the items that are in both
        sets.
        """
        return np.asarray(
            np.sqrt((self.weights * (sample_ids[self.indices] != item_ids[:, None])).max(axis=1))
        )

    def select_rows(self, selection: Array) -> Neighbors:
        """Return the rows in `selection`, an index array or a mask."""
        return Neighbors(self.indices[selection], self.weights[selection])

    def restrict_sample(self, sample_indices: Array) -> Neighbors:
        """Renumber the neighbors by their position in the ascending `sample_indices`.

        A neighbor that is not in `sample_indices` gets the weight 0.
        """
        new_indices = sample_indices.searchsorted(self.indices).clip(max=len(sample_indices) - 1)
        return Neighbors(new_indices, self.weights * (sample_indices[new_indices] == self.indices))


@dataclass(frozen=True)
class Landmarks:
    """A clustered sample, from which other items' distances to the centers are interpolated.

    Random-walk distances are undefined for an item outside the sample. Such an item gets the
    weighted mean distance of its neighbors, which is where the first step of its walk would end.

    squared_distances: (n_clusters, n_sampled), from the centers to the sampled items.
    scales: (n_clusters, 1) sigma.
    """

    squared_distances: Array
    scales: Array

    @classmethod
    def from_memberships(cls, distances: Array, memberships: Array) -> Landmarks:
        """Fit to (n_sampled, n_sampled) `distances` and (n_clusters, n_sampled) `memberships`."""
        item_weights = memberships**_RFC_MDE_DEFAULTS.fuzzifier
        squared_distances = RelationalDistances(distances).compute_squared_distances(item_weights)
        scales = np.maximum(
            estimate_scales(squared_distances, item_weights, _RFC_MDE_DEFAULTS.alpha), EPSILON
        )
        return cls(squared_distances.astype(np.float32), scales)

    def compute_squared_distances(self, neighbors: Neighbors) -> Array:
        """Return the (n_clusters, n_items) squared distances of the items with these `neighbors`.

        An item without neighbors gets the maximum distance, 1, to every center.
        """
        totals = neighbors.weights.sum(axis=1)
        summed = np.einsum(
            "cin,in->ci", self.squared_distances[:, neighbors.indices], neighbors.weights
        )
        return np.asarray(np.divide(summed, totals, out=np.ones_like(summed), where=totals > 0))
