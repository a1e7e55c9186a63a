"""Lloyd's k-means in its relational form (Hathaway, Davenport and Bezdek 1989): ASM's baseline."""

import msgspec
import numpy as np

from clustering.algorithms.initialization import (
    ClusterCount,
    InitializationSeed,
    initialize_memberships,
)
from clustering.algorithms.relational import Iterations, RelationalDistances
from clustering.partition import Array, Partition


class KMeansParameters(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    clusters: ClusterCount = 0
    iterations: Iterations = 50
    seed: InitializationSeed = 0


def fit_kmeans(distances: Array, parameters: KMeansParameters) -> Partition:
    """Cluster (n_items, n_items) `distances`, and return a crisp partition.

    If the distances are Euclidean, the iterations equal those of k-means on the points.
    """
    relation = RelationalDistances(distances)
    memberships = initialize_memberships(distances, parameters.clusters, parameters.seed)
    for _ in range(parameters.iterations):
        partition = Partition.from_cluster_ids(
            relation.compute_squared_distances(memberships).argmin(axis=0)
        )
        if np.array_equal(partition.memberships, memberships):
            break
        memberships = partition.memberships
    return partition
