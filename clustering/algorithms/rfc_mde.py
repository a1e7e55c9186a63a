"""The Relational Fuzzy C-Maximal Density Estimator (Nasraoui, Krishnapuram and Joshi 1999)."""

from typing import Annotated, Protocol

import msgspec
import numpy as np
from msgspec import Meta

from clustering.algorithms.initialization import (
    ClusterCount,
    InitializationSeed,
    initialize_by_linkage,
)
from clustering.algorithms.nerf import NerfParameters, fit_nerf
from clustering.algorithms.relational import (
    CONVERGENCE_TOLERANCE,
    EPSILON,
    Fuzzifier,
    Iterations,
    RelationalDistances,
    compute_fuzzy_memberships,
)
from clustering.partition import Array, Partition, compute_robust_weights

Alpha = Annotated[
    float, Meta(ge=0, le=10, description="α: higher shrinks each cluster's scale towards its core")
]
MinScale = Annotated[
    float,
    Meta(ge=0, le=1, description="Floor of each scale, as a share of the mean squared distance"),
]


class RfcMdeParameters(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    clusters: ClusterCount = 0
    fuzzifier: Fuzzifier = 1.5
    alpha: Alpha = 1.0
    least_scale: MinScale = 0.0
    iterations: Iterations = 50
    seed: InitializationSeed = 0


class RefinementParameters(Protocol):
    """The parameters that `refine_rfc_mde` reads."""

    @property
    def fuzzifier(self) -> float: ...
    @property
    def alpha(self) -> float: ...
    @property
    def least_scale(self) -> float: ...
    @property
    def iterations(self) -> int: ...


def fit_rfc_mde(distances: Array, parameters: RfcMdeParameters) -> Partition:
    """Cluster (n_items, n_items) `distances` into fuzzy memberships and robust weights.

    If `parameters.clusters` is set, initialize with fuzzy c-means as in the paper, and otherwise
    with average linkage. `parameters.alpha` has the largest effect on the number of outliers.
    """
    if parameters.clusters:
        nerf_parameters = NerfParameters(
            parameters.clusters, parameters.fuzzifier, seed=parameters.seed
        )
        return refine_rfc_mde(
            distances, fit_nerf(distances, nerf_parameters).memberships, parameters
        )
    return refine_rfc_mde(distances, initialize_by_linkage(distances), parameters)


def refine_rfc_mde(
    distances: Array,
    initial_memberships: Array,
    parameters: RefinementParameters,
    priors: Array | float = 1,
) -> Partition:
    """Alternate eq. 7, 9 and 10, starting from (n_clusters, n_items) `initial_memberships`.

    `distances` is (n_items, n_items). `priors` is (n_clusters, 1), and weights the clusters in eq.
    9.
    """
    relation = RelationalDistances(distances)
    min_scale = max(parameters.least_scale * float(np.square(distances).mean()), EPSILON)
    item_weights = initial_memberships**parameters.fuzzifier
    squared_distances = relation.compute_squared_distances(item_weights)
    # As in the paper, each scale is initialized to the cluster's fuzzy mean distance.
    scales = np.maximum(_compute_weighted_mean(squared_distances, item_weights), min_scale)
    for _ in range(parameters.iterations):
        memberships = compute_fuzzy_memberships(squared_distances, parameters.fuzzifier, priors)
        weights = compute_robust_weights(squared_distances, scales)
        previous, item_weights = item_weights, memberships**parameters.fuzzifier * weights
        if np.abs(item_weights - previous).max() < CONVERGENCE_TOLERANCE:
            break
        squared_distances = relation.compute_squared_distances(item_weights)
        scales = np.maximum(
            estimate_scales(squared_distances, item_weights, parameters.alpha), min_scale
        )
    return Partition(memberships, weights, centers=relation.compute_centers(item_weights, scales))


def estimate_scales(squared_distances: Array, item_weights: Array, alpha: float) -> Array:
    """Return each cluster's sigma (eq. 7), as (n_clusters, 1).

    Both arrays are (n_clusters, n_items). `item_weights` is the paper's u^m * w.
    """
    return _compute_weighted_mean(squared_distances, item_weights * squared_distances) / (2 + alpha)


def _compute_weighted_mean(values: Array, weights: Array) -> Array:
    """Return the (n_clusters, 1) weighted row means of (n_clusters, n_items) `values`."""
    total = np.maximum(weights.sum(axis=1, keepdims=True), EPSILON**2)
    return np.asarray((values * weights).sum(axis=1, keepdims=True) / total)
