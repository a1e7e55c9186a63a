"""Conversion of a similarity matrix to the distance matrix that the algorithms cluster.

Two texts on one topic often share no term, so their cosine is uninformative. They do share
neighbors, so short random walks from them have similar end distributions. Walk distances alone
would collapse a topic to one point, which has no scale to estimate, so they are blended with
distances computed directly from the cosines.
"""

import numpy as np

from clustering.partition import Array

# The values of k in the k-nearest-neighbor graph, in units of sqrt(n_items).
_NEIGHBORHOOD_SIZES = (0.25, 0.5, 1, 2, 4)
# The weight of a self-loop, as a fraction of the mean degree.
_SELF_LOOP_WEIGHT = 0.05
# Distances are divided by this quantile of them, or by _MIN_NORMALIZER if that is larger.
_NORMALIZATION_QUANTILE = 0.8
_MIN_NORMALIZER = 0.5
# Three-step walks are mixed with two-step walks. With a single length, the walks from an isolated
# pair of items would only swap ends.
_TWO_STEP_WEIGHT = 0.25
# A similarity matrix is sparse if more than this fraction of its entries is 0.
_SPARSITY_THRESHOLD = 0.25
_DIRECT_WEIGHT = 0.2
# The mean similarity to this many nearest neighbors maps to a direct distance of 0.
_N_REFERENCE_NEIGHBORS = 5


def blend_direct_distances(walk_based: Array, similarity: Array) -> Array:
    """Blend the `walk_based` distances with distances computed directly from `similarity`.

    Both inputs and the result are (n_items, n_items). Distances are in [0, 1].
    """
    if (n_items := len(similarity)) == 1:
        return walk_based
    scaled_similarity = np.array(similarity, np.float32)
    np.fill_diagonal(scaled_similarity, 0)
    n_neighbors = min(_N_REFERENCE_NEIGHBORS, n_items - 1)
    scaled_similarity /= (
        np.partition(scaled_similarity, -n_neighbors, axis=1)[:, -n_neighbors:].mean() or 1
    )
    np.fill_diagonal(scaled_similarity, 1)
    # The square root amplifies low similarities, from which ASM detects a single broad subject.
    direct = 1 - np.sqrt(
        np.minimum(scaled_similarity, 1, out=scaled_similarity), out=scaled_similarity
    )
    return np.asarray(walk_based + _DIRECT_WEIGHT * (direct - walk_based))


def compute_relatedness(distances: Array) -> float:
    """Return 1 minus the 90th percentile of the (n_items, n_items) `distances`.

    This is 0 unless all items share a subject.
    """
    return 1 - _compute_quantile(distances, 0.9)


def compute_walk_distances(similarity: Array) -> Array:
    """Return (n_items, n_items) distances in [0, 1] between random walks' end distributions.

    `similarity` is (n_items, n_items) and non-negative.
    """
    # The matrices are large, so each step works in place or releases its input.
    embedding = _compute_walk_embedding(similarity, _build_neighbor_graph(similarity))
    distances: Array = embedding @ embedding.T
    return normalize_distances(np.subtract(1, distances, out=distances))


def normalize_distances(distances: Array) -> Array:
    """Rescale (n_items, n_items) `distances` in place so that the farthest pairs are at 1.

    If all items share a subject, their walks mix and all unscaled distances are small.
    """
    distances /= max(_compute_quantile(distances, _NORMALIZATION_QUANTILE), _MIN_NORMALIZER)
    np.fill_diagonal(distances, 0)
    return distances.clip(0, 1, out=distances)


def _compute_quantile(values: Array, quantile: float) -> float:
    """Return the `quantile` of all entries of `values`, without interpolation."""
    rank = int(quantile * values.size)
    return float(np.partition(values, rank, axis=None)[rank])


def _build_neighbor_graph(similarity: Array) -> Array:
    """Return the symmetric (n_items, n_items) edge weights of the nearest-neighbor graph."""
    n_items = len(similarity)
    graph = np.array(similarity, np.float32)
    np.fill_diagonal(graph, 0)
    # Summing over several values of k reduces the sensitivity to each. Ties are all included.
    sizes = np.minimum(np.ceil(np.multiply(_NEIGHBORHOOD_SIZES, np.sqrt(n_items))), n_items).astype(
        int
    )
    thresholds = np.sort(graph, axis=1)[:, n_items - sizes]
    graph *= sum((graph >= threshold[:, None]).astype(np.uint8) for threshold in thresholds.T)
    graph = graph + graph.T
    # With a uniform self-loop, the walk from a weakly connected item stays at that item.
    np.fill_diagonal(graph, _SELF_LOOP_WEIGHT * graph.sum() / n_items or 1)
    return graph


def _compute_walk_embedding(similarity: Array, graph: Array) -> Array:
    """Return (n_items, n_items) unit rows: the degree-normalized end distribution of each walk.

    The (n_items, n_items) `graph` is overwritten.
    """
    degrees = graph.sum(axis=1)
    graph /= degrees[:, None]
    embedding = graph
    # If the similarities are sparse, the first step follows all of them, not only the nearest
    # neighbors. Otherwise an item on two topics would be attributed entirely to the nearer one.
    if (similarity == 0).mean() > _SPARSITY_THRESHOLD:
        embedding = np.array(similarity, np.float32)
        np.fill_diagonal(embedding, 0)
        embedding *= ((1 - graph.diagonal()) / np.maximum(embedding.sum(axis=1), 1e-12))[:, None]
        np.fill_diagonal(embedding, graph.diagonal())
    embedding = embedding @ graph
    embedding = embedding @ graph + _TWO_STEP_WEIGHT * embedding
    embedding /= np.sqrt(degrees)
    embedding /= np.linalg.norm(embedding, axis=1, keepdims=True)
    return np.asarray(embedding)
