import numpy as np
from scipy.spatial.distance import cdist

from clustering.algorithms.relational import RelationalDistances
from clustering.sampling import (
    Landmarks,
    Neighbors,
    Prediction,
    draw_stratified_sample,
    map_batches,
)

RNG = np.random.default_rng(0)
CENTERS = np.array([[0.1, 0.1], [0.9, 0.1], [0.5, 0.9]])


def make_blobs(n_per_center):
    return np.repeat(CENTERS, n_per_center, axis=0) + RNG.normal(0, 0.05, (3 * n_per_center, 2))


def test_relational_distance_to_a_center_equals_the_euclidean_distance():
    sample, others, members = make_blobs(20), make_blobs(5), np.repeat(np.eye(3), 20, axis=1)
    centers = RelationalDistances(cdist(sample, sample)).compute_centers(members, np.ones((3, 1)))
    expected = cdist(members @ sample / 20, others, "sqeuclidean")
    assert np.allclose(centers.compute_squared_distances(cdist(others, sample)), expected)


def test_items_join_their_neighbors_cluster_and_an_item_without_neighbors_is_an_outlier():
    sample, others = make_blobs(20), np.vstack([make_blobs(50), [[9, 9]]])
    landmarks = Landmarks.from_memberships(cdist(sample, sample), np.repeat(np.eye(3), 20, axis=1))
    neighbors = Neighbors.from_similarities(np.maximum(1 - cdist(others, sample), 0))
    prediction = Prediction.from_distances(
        landmarks.compute_squared_distances(neighbors), landmarks.scales
    )
    assert prediction.cluster_ids[:-1].tolist() == np.repeat([0, 1, 2], 50).tolist()
    assert prediction.is_outlier.tolist() == [False] * 150 + [True]


def test_stratified_sample_includes_a_small_stratum_and_is_stable_under_insertion():
    strata, sort_keys = np.repeat([0, 1], [10_000, 100]), RNG.permutation(10_100)
    sample = draw_stratified_sample(strata, sort_keys, 220)
    assert np.bincount(strata[sample]).tolist() == [200, 20]
    updated_sample = draw_stratified_sample(
        np.append(strata, [0] * 10), np.append(sort_keys, range(-10, 0)), 220
    )
    assert len(np.intersect1d(sample, updated_sample)) >= 209


def test_batches_cover_every_item_once():
    items, sizes = np.arange(25), []

    def process_batch(batch):
        sizes.append(len(items[batch]))
        return Neighbors(items[batch], items[batch])

    assert map_batches(process_batch, 25, 200_000).indices.tolist() == items.tolist()
    assert sizes == [10, 10, 5]
