"""Initial memberships for the algorithms that refine a partition iteratively.

Each function returns crisp (n_clusters, n_items) memberships. `distances` is (n_items, n_items).
"""

from typing import Annotated

import numpy as np
from msgspec import Meta

from clustering.partition import Array, Partition

ClusterCount = Annotated[
    int, Meta(ge=0, le=100, description="Number of clusters; 0 takes it from average linkage")
]
Seed = Annotated[int, Meta(ge=0, le=9999, description="Seed of the random choices")]
InitializationSeed = Annotated[
    int, Meta(ge=0, le=9999, description="Seed of the start, if `clusters` is set")
]

_MIN_DENSE_REGION_SIZE = 5
_N_LOCAL_TRIALS = 8
# Clusters merge while their mean distance is below this.
_LINKAGE_THRESHOLD = 0.65


def initialize_from_cluster_ids(cluster_ids: Array) -> Array:
    """Return one-hot (n_clusters, n_items) memberships for the (n_items,) `cluster_ids`.

    Singleton clusters are dropped, which leaves zero columns, unless all clusters are singletons.
    """
    unique_ids, sizes = np.unique(cluster_ids, return_counts=True)
    kept_ids = unique_ids[sizes > 1] if sizes.max() > 1 else unique_ids
    return np.asarray(kept_ids[:, None] == cluster_ids, np.float64)


def initialize_by_linkage(distances: Array) -> Array:
    """Return crisp memberships from average linkage, which also determines n_clusters."""
    from scipy.cluster.hierarchy import fcluster, linkage  # slow to import

    if len(distances) == 1:
        return np.ones((1, 1))
    dendrogram = linkage(distances[np.triu_indices(len(distances), 1)], "average")
    return initialize_from_cluster_ids(fcluster(dendrogram, _LINKAGE_THRESHOLD, "distance"))


def initialize_kmeans_plusplus(distances: Array, n_clusters: int, seed: int) -> Array:
    """Return crisp memberships around up to `n_clusters` centers chosen by greedy k-means++."""
    rng = np.random.default_rng(seed)
    squared = np.square(distances, dtype=np.float64)
    center_indices = [int(rng.integers(len(squared)))]
    min_squared = squared[center_indices[0]]
    while len(center_indices) < n_clusters and min_squared.any():
        candidates = rng.choice(len(squared), _N_LOCAL_TRIALS, p=min_squared / min_squared.sum())
        candidate_squared = np.minimum(min_squared, squared[candidates])
        best = candidate_squared.sum(axis=1).argmin()
        center_indices.append(int(candidates[best]))
        min_squared = candidate_squared[best]
    return np.asarray(
        np.arange(len(center_indices))[:, None] == squared[center_indices].argmin(axis=0), float
    )


def initialize_by_density(distances: Array, n_clusters: int, radius: float) -> Array:
    """Return crisp memberships for up to `n_clusters` - 1 dense regions, and one for the rest.

    A region is the unassigned items within `radius` of the unassigned item with the highest
    density.
    """
    kernel = np.maximum(1 - distances / radius, 0)
    cluster_ids, density = np.full(len(distances), -1), kernel.sum(axis=1)
    for cluster in range(n_clusters - 1):
        center = np.where(cluster_ids < 0, density, 0).argmax()
        is_member = (cluster_ids < 0) & (kernel[center] > 0)
        if is_member.sum() < _MIN_DENSE_REGION_SIZE:
            break
        cluster_ids[is_member] = cluster
        density -= kernel[is_member].sum(axis=0)
    return Partition.from_cluster_ids(cluster_ids).memberships


def initialize_memberships(distances: Array, n_clusters: int, seed: int) -> Array:
    """Return crisp memberships from k-means++, or from average linkage if `n_clusters` is 0."""
    return (
        initialize_kmeans_plusplus(distances, n_clusters, seed)
        if n_clusters
        else initialize_by_linkage(distances)
    )
