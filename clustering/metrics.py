"""Metrics for the agreement of two clusterings and for the quality of one.

A clustering is an (n_items,) array of cluster ids, with -1 for an outlier. The agreement metrics
treat each outlier as a singleton cluster.
"""

from collections.abc import Sequence

import msgspec
import numpy as np

from clustering.partition import Array


class Agreement(msgspec.Struct, frozen=True):
    """The adjusted Rand index, normalized mutual information and B-cubed F1 of two clusterings."""

    ari: float
    nmi: float
    bcubed: float


class Quality(msgspec.Struct, frozen=True):
    """Internal metrics of one clustering. A metric is None if there are too few clusters for it.

    `coverage` is the fraction of items that are in a cluster. `intra_distance` and `inter_distance`
    are mean squared distances. `overall` is the mean silhouette of all items, where an outlier
    counts 0. `label_fit` is the fraction of members that match their cluster's label.
    """

    coverage: float
    silhouette: float | None
    intra_distance: float | None
    inter_distance: float | None
    overall: float | None = None
    label_fit: float | None = None


def compute_agreement(first_ids: Array, second_ids: Array) -> Agreement:
    """Compare two (n_items,) arrays of cluster ids. NMI is normalized by the arithmetic mean."""
    n_items = len(first_ids)
    if n_items < 2:
        return Agreement(1.0, 1.0, 1.0)
    first_ids, second_ids = _encode_cluster_ids(first_ids), _encode_cluster_ids(second_ids)
    # For each item, the size of its cluster in each clustering, and of the overlap of the two.
    first_sizes, second_sizes, overlap_sizes = (
        _count_cluster_sizes(ids)
        for ids in (first_ids, second_ids, first_ids * n_items + second_ids)
    )

    def count_pairs(sizes: Array) -> float:
        return float((sizes - 1).sum()) / 2

    def compute_entropy(sizes: Array) -> float:
        return float(np.log(n_items / sizes).mean())

    expected_pairs = (
        count_pairs(first_sizes) * count_pairs(second_sizes) / (n_items * (n_items - 1) / 2)
    )
    max_pairs = (count_pairs(first_sizes) + count_pairs(second_sizes)) / 2
    total_entropy = compute_entropy(first_sizes) + compute_entropy(second_sizes)
    precision = float((overlap_sizes / second_sizes).mean())
    recall = float((overlap_sizes / first_sizes).mean())
    return Agreement(
        ari=1.0
        if max_pairs == expected_pairs
        else (count_pairs(overlap_sizes) - expected_pairs) / (max_pairs - expected_pairs),
        nmi=2 * (total_entropy - compute_entropy(overlap_sizes)) / total_entropy
        if total_entropy
        else 1.0,
        bcubed=2 * precision * recall / (precision + recall),
    )


def compute_cluster_distances(distances: Array, members: Array) -> Array:
    """Return the (n_clusters, n_clusters) mean squared distances within and between clusters.

    `distances` is (n_items, n_items), and `members` is an (n_clusters, n_items) mask. The diagonal
    has the distances within clusters. See Nasraoui et al., section 4.1.
    """
    members = members.astype(distances.dtype)
    sizes = members.sum(axis=1)
    pair_counts = np.outer(sizes, sizes) - np.diag(sizes)
    return np.asarray(members @ np.square(distances) @ members.T / np.maximum(pair_counts, 1))


def compute_quality(
    distances: Array, cluster_ids: Array, label_fits: Sequence[Array] = ()
) -> Quality:
    """Measure the (n_items,) `cluster_ids` on (n_items, n_items) `distances`.

    Every item has the same weight, whatever its cluster's size. `label_fits` has an (n_items,)
    array for each cluster, which is positive where an item matches the cluster's label.
    """
    n_clusters = int(cluster_ids.max(initial=-1)) + 1
    if not n_clusters:
        return Quality(0.0, None, None, None)
    members = np.arange(n_clusters)[:, None] == cluster_ids
    means, sizes = compute_cluster_distances(distances, members), members.sum(axis=1)
    pair_counts = np.outer(sizes, sizes) * ~np.eye(n_clusters, dtype=bool)
    coverage = float((cluster_ids >= 0).mean())
    silhouette = _compute_silhouette(distances, members) if n_clusters > 1 else None
    return Quality(
        coverage=coverage,
        silhouette=silhouette,
        intra_distance=float(np.average(means.diagonal(), weights=sizes)),
        inter_distance=float(np.average(means, weights=pair_counts)) if n_clusters > 1 else None,
        overall=None if silhouette is None else silhouette * coverage,
        label_fit=float((np.array(label_fits)[members] > 0).mean()) if len(label_fits) else None,
    )


def _compute_silhouette(distances: Array, members: Array) -> float:
    """Return the mean silhouette of the items in the (n_clusters, n_items) mask `members`."""
    cluster_ids, item_indices = np.nonzero(members)
    sizes = members.sum(axis=1)
    totals = members @ distances
    within = totals[cluster_ids, item_indices] / np.maximum(sizes[cluster_ids] - 1, 1)
    nearest_other = np.where(members, np.inf, totals / sizes[:, None]).min(axis=0)[item_indices]
    normalizer = np.maximum(np.maximum(within, nearest_other), 1e-12)
    return float(((nearest_other - within) / normalizer).mean())


def _encode_cluster_ids(cluster_ids: Array) -> Array:
    """Renumber the (n_items,) `cluster_ids` from 0, giving each outlier an id of its own."""
    with_singletons = np.where(cluster_ids < 0, -1 - np.arange(len(cluster_ids)), cluster_ids)
    return np.unique(with_singletons, return_inverse=True)[1]


def _count_cluster_sizes(cluster_ids: Array) -> Array:
    """Return the (n_items,) size of each item's cluster."""
    _, inverse, counts = np.unique(cluster_ids, return_inverse=True, return_counts=True)
    return counts[inverse]
