"""The steps that the relational c-means algorithms share (Nasraoui et al. 1999, section 3.3)."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from clustering.partition import Array, Centers

Fuzzifier = Annotated[
    float, Meta(ge=1.05, le=4, description="m: higher shares items among clusters more evenly")
]
Iterations = Annotated[int, Meta(ge=1, le=200, description="Maximum number of iterations")]

EPSILON = 1e-12
# Iteration stops when no membership changes by this much.
CONVERGENCE_TOLERANCE = 1e-2


class RelationalDistances:
    """Computes distances to cluster centers from (n_items, n_items) `distances` alone.

    `beta` is added to the off-diagonal squared distances, as far as needed to make them Euclidean.
    """

    def __init__(self, distances: Array) -> None:
        self._squared = np.square(distances, dtype=np.float64)
        self.beta = 0.0

    def compute_squared_distances(self, item_weights: Array) -> Array:
        """Return the (n_clusters, n_items) squared distances from the centers to the items.

        `item_weights` is (n_clusters, n_items): each item's weight in each center (eq. 10). If a
        distance would be negative, increase `self.beta` just enough to make it zero. This is the
        beta-spread of Hathaway and Bezdek (1994).
        """
        coefficients = _normalize_rows(item_weights)
        mean_squared = coefficients @ self._squared
        squared_distances = (
            mean_squared - (mean_squared * coefficients).sum(axis=1, keepdims=True) / 2
        )
        # Adding beta off the diagonal adds beta * |v - e_k|^2 / 2 to the distance of item k.
        leverage = (np.square(coefficients).sum(axis=1, keepdims=True) + 1) / 2 - coefficients
        self.beta = max(self.beta, float((-squared_distances / np.maximum(leverage, 1e-6)).max()))
        return np.asarray(np.maximum(squared_distances + self.beta * leverage, EPSILON))

    def compute_centers(self, item_weights: Array, scales: Array) -> Centers:
        """Return centers for (n_clusters, n_items) `item_weights` and (n_clusters, 1) `scales`."""
        coefficients = _normalize_rows(item_weights)
        within_cluster = ((coefficients @ self._squared) * coefficients).sum(axis=1, keepdims=True)
        beta_term = self.beta * (np.square(coefficients).sum(axis=1, keepdims=True) + 1)
        return Centers(coefficients, (beta_term - within_cluster) / 2, scales)


def _normalize_rows(item_weights: Array) -> Array:
    """Scale each row of the (n_clusters, n_items) `item_weights` to sum to 1."""
    return np.asarray(
        item_weights / np.maximum(item_weights.sum(axis=1, keepdims=True), EPSILON**2)
    )


def compute_fuzzy_memberships(
    squared_distances: Array, fuzzifier: float, priors: Array | float = 1
) -> Array:
    """Return (n_clusters, n_items) memberships whose columns sum to 1 (eq. 9).

    `squared_distances` has the same shape and is positive. `priors` is (n_clusters, 1) or a scalar.
    """
    # Ratios to the nearest center are in (0, 1], so the power cannot overflow.
    affinity = priors * (squared_distances.min(axis=0) / squared_distances) ** (1 / (fuzzifier - 1))
    return np.asarray(affinity / affinity.sum(axis=0))
