"""Clusters a sample of the sessions, and assigns every session to its nearest cluster."""

from dataclasses import dataclass

import numpy as np

from clustering.algorithms.initialization import initialize_by_density
from clustering.algorithms.nerf import NerfParameters, refine_nerf
from clustering.algorithms.rfc_mde import RfcMdeParameters, refine_rfc_mde
from clustering.metrics import compute_cluster_distances
from clustering.partition import Array
from clustering.sampling import Prediction, map_batches
from weblogs.sessions import Sessions
from weblogs.similarity import SessionSimilarity, strip_site_roots

SAMPLE_SIZE = 2_000
MAX_CLUSTERS = 35  # as in the paper; fewer are used if there are fewer dense regions
_MIN_SCALE = 0.25  # many sessions are identical, and eq. 7 would shrink a cluster to those
_DENSITY_RADIUS = 0.6  # the radius of a dense region, for initialization


@dataclass(frozen=True)
class SessionClusters:
    """The result of clustering sessions.

    clusters: (distinct sessions,) the index of each session's nearest cluster.
    weights: (distinct sessions,) each session's robust weight in that cluster.
    sample_sizes: (clusters,) the number of sampled sessions in each cluster.
    distances: (clusters, clusters) the mean squared distances between sampled sessions.
    mean_distance: the mean squared distance over the whole sample.
    """

    clusters: Array
    weights: Array
    sample_sizes: Array
    distances: Array
    mean_distance: float


def cluster_sessions(sessions: Sessions, robust: bool) -> SessionClusters:
    """Cluster `sessions` with RFC-MDE if `robust`, or else with NERF from the same initialization.

    The clusters are fitted to a random sample of at most SAMPLE_SIZE sessions.
    """
    session_rows = np.repeat(np.arange(len(sessions.counts)), sessions.counts)
    sample = np.sort(np.random.default_rng(0).permutation(session_rows)[:SAMPLE_SIZE])
    distinct_rows, inverse = np.unique(sample, return_inverse=True)
    urls = strip_site_roots(sessions.urls, sessions.counts @ sessions.visited)
    similarity = SessionSimilarity(urls, sessions.visited[distinct_rows])
    distances = 1 - similarity(sessions.visited[distinct_rows])
    np.fill_diagonal(distances, 0)
    distances = distances[np.ix_(inverse, inverse)]

    initial_memberships = initialize_by_density(distances, MAX_CLUSTERS, _DENSITY_RADIUS)
    if robust:
        partition = refine_rfc_mde(
            distances, initial_memberships, RfcMdeParameters(least_scale=_MIN_SCALE)
        )
    else:
        partition = refine_nerf(distances, initial_memberships, NerfParameters())
    assert partition.centers
    centers = partition.centers.merge_duplicates(inverse)

    def assign_batch(batch: slice) -> Prediction:
        squared_distances = centers.compute_squared_distances(
            1 - similarity(sessions.visited[batch])
        )
        return Prediction.from_distances(squared_distances, centers.scales)

    assignments, _, weights = map_batches(assign_batch, len(sessions.counts), len(distinct_rows))
    members = np.arange(len(initial_memberships))[:, None] == assignments[sample]
    mean_distance = compute_cluster_distances(distances, np.ones((1, len(sample))))
    return SessionClusters(
        assignments,
        weights,
        members.sum(axis=1),
        compute_cluster_distances(distances, members),
        mean_distance.item(),
    )
