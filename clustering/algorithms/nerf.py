"""Non-Euclidean Relational Fuzzy c-means (Hathaway and Bezdek 1994): RFC-MDE's baseline."""

import msgspec
import numpy as np

from clustering.algorithms.initialization import (
    ClusterCount,
    InitializationSeed,
    initialize_memberships,
)
from clustering.algorithms.relational import (
    CONVERGENCE_TOLERANCE,
    Fuzzifier,
    Iterations,
    RelationalDistances,
    compute_fuzzy_memberships,
)
from clustering.partition import Array, Partition


class NerfParameters(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    clusters: ClusterCount = 0
    fuzzifier: Fuzzifier = 1.5
    iterations: Iterations = 50
    seed: InitializationSeed = 0


def fit_nerf(distances: Array, parameters: NerfParameters) -> Partition:
    """Run fuzzy c-means on (n_items, n_items) `distances`.

    Every item contributes to the centers, including noise.
    """
    initial_memberships = initialize_memberships(distances, parameters.clusters, parameters.seed)
    return refine_nerf(distances, initial_memberships, parameters)


def refine_nerf(distances: Array, memberships: Array, parameters: NerfParameters) -> Partition:
    """Iterate NERF from the (n_clusters, n_items) `memberships`. All robust weights are 1."""
    relation = RelationalDistances(distances)
    for _ in range(parameters.iterations):
        squared = relation.compute_squared_distances(memberships**parameters.fuzzifier)
        previous = memberships
        memberships = compute_fuzzy_memberships(squared, parameters.fuzzifier)
        if np.abs(memberships - previous).max() < CONVERGENCE_TOLERANCE:
            break
    centers = relation.compute_centers(
        memberships**parameters.fuzzifier, np.full((len(squared), 1), np.inf)
    )
    return Partition(memberships, np.ones_like(memberships), centers=centers)
