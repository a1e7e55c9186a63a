"""The result type that every clustering algorithm returns."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]


@dataclass(frozen=True)
class Centers:
    """Cluster centers in relational form, for assigning out-of-sample items.

    coefficients: (n_clusters, n_items) weight of each item in each center (RFC-MDE paper, eq. 10).
    offsets: (n_clusters, 1) term that converts the weighted mean squared distance to the items into
        the squared distance to the center.
    scales: (n_clusters, 1) sigma, which is infinite for an algorithm without outliers.
    """

    coefficients: Array
    offsets: Array
    scales: Array

    def merge_duplicates(self, unique_indices: Array) -> Centers:
        """Return the same centers over distinct items, summing the coefficients of duplicates.

        `unique_indices` is (n_items,), and maps each item to its distinct item.
        """
        coefficients = np.array(
            [np.bincount(unique_indices, row) for row in self.coefficients], np.float32
        )
        return replace(self, coefficients=coefficients)

    def compute_squared_distances(self, distances: Array) -> Array:
        """Return (n_clusters, n_new) squared distances, given (n_new, n_items) `distances`."""
        return np.asarray(np.maximum(self.coefficients @ np.square(distances).T + self.offsets, 0))


def compute_robust_weights(squared_distances: Array, scales: Array) -> Array:
    """Return the Gaussian weights exp(-d² / 2 sigma), elementwise (RFC-MDE paper, section 3.1)."""
    return np.asarray(np.exp(-squared_distances / (2 * scales)))


@dataclass(frozen=True)
class Partition:
    """A fuzzy partition of n_items items.

    memberships: (n_clusters, n_items). Each column sums to 1.
    weights: (n_clusters, n_items) robust weights in [0, 1]. An outlier's are low for every cluster.
        Algorithms without outliers give 1 throughout.
    trajectory: (n_steps + 1, n_items, 2) grid cells of the agents, if ASM was used.
    centers: the cluster centers, if the algorithm is fuzzy.
    """

    memberships: Array
    weights: Array
    trajectory: Array | None = None
    centers: Centers | None = None

    @classmethod
    def from_cluster_ids(cls, cluster_ids: Array, trajectory: Array | None = None) -> Partition:
        """Return the crisp partition with a cluster for each value in (n_items,) `cluster_ids`."""
        memberships = (np.unique(cluster_ids)[:, None] == cluster_ids).astype(np.float64)
        return cls(memberships, np.ones_like(memberships), trajectory)

    @property
    def is_fuzzy(self) -> bool:
        return bool(((self.memberships > 0) & (self.memberships < 1)).any())

    def get_cluster_ids(self) -> Array:
        """Return the (n_items,) id of the cluster in which each item's membership is highest."""
        return np.asarray(self.memberships.argmax(axis=0))
