import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris
from sklearn.metrics import adjusted_rand_score, confusion_matrix

from clustering.algorithms.asm import (
    NEIGHBORHOOD_RADIUS,
    AsmParameters,
    compute_grid_size,
    fit_asm,
    fuzzify_distances,
)
from clustering.algorithms.kmeans import KMeansParameters, fit_kmeans
from clustering.distances import blend_direct_distances, compute_walk_distances

POSTER_ROWS = [
    [0.11, 0.11, 0.12, 0.13],
    [0.12, 0.12, 0.14, 0.11],
    [0.11, 0.11, 0.11, 0.11],
    [0.41, 0.41, 0.41, 0.42],
    [0.43, 0.43, 0.41, 0.41],
    [0.81, 0.81, 0.82, 0.82],
    [0.81, 0.81, 0.83, 0.81],
]
FLOWERS, SPECIES = load_iris(return_X_y=True)


def count_errors(cluster_ids):
    table = confusion_matrix(SPECIES, cluster_ids)
    return len(SPECIES) - table[linear_sum_assignment(-table)].sum()


@pytest.fixture(scope="module")
def iris():
    """Return Iris distances computed as for pages: cosines, then random walks."""
    unit = FLOWERS / np.linalg.norm(FLOWERS, axis=1, keepdims=True)
    return blend_direct_distances(compute_walk_distances(unit @ unit.T), unit @ unit.T)


@pytest.mark.parametrize("seed", range(10))
def test_the_posters_seven_rows_give_its_three_clusters(seed):
    distances = cdist(POSTER_ROWS, POSTER_ROWS)
    partition = fit_asm(distances / distances.max(), AsmParameters(0.1, 0.3, 0.5, 0.7, seed=seed))
    assert partition.get_cluster_ids().tolist() == [0, 0, 0, 1, 1, 2, 2]


def test_iris_has_three_clusters_and_under_ten_errors(iris):
    runs = [fit_asm(iris, AsmParameters(seed=seed)).get_cluster_ids() for seed in range(20)]
    assert np.median([run.max() + 1 for run in runs]) == 3
    assert np.median([count_errors(run) for run in runs]) < 10


def test_kmeans_with_three_clusters_makes_under_ten_errors_on_iris_walk_distances(iris):
    runs = [
        fit_kmeans(iris, KMeansParameters(3, seed=seed)).get_cluster_ids() for seed in range(20)
    ]
    assert np.median([count_errors(run) for run in runs]) < 10


def test_kmeans_makes_the_posters_seventeen_errors_on_iris():
    scaled = (FLOWERS - FLOWERS.min(axis=0)) / np.ptp(FLOWERS, axis=0)
    runs = [fit_kmeans(cdist(scaled, scaled), KMeansParameters(3, seed=seed)) for seed in range(20)]
    assert np.median([count_errors(run.get_cluster_ids()) for run in runs]) == 17


def test_fuzzy_sets_equal_the_posters_equations_for_ramps_of_unit_width():
    # Eq. 4 to 6 with SD1, SD2, VD1, VD2 = 1, 2, 3, 4, all scaled down by 5.
    x = np.array([0.5, 1.25, 2.5, 3.75, 4.5])
    similar, different, very_different = fuzzify_distances(x / 5, AsmParameters(0.2, 0.4, 0.6, 0.8))
    assert similar == pytest.approx([1, (1 - 1.25) + 1, 0, 0, 0])
    assert different == pytest.approx([0, (1.25 - 2) + 1, 1, (3 - 3.75) + 1, 0])
    assert very_different == pytest.approx([0, 0, 0, (3.75 - 4) + 1, 1])


@pytest.mark.parametrize("steps", [1, 2, 60])
def test_clusters_are_the_connected_components_of_the_final_cells(iris, steps):
    partition = fit_asm(iris, AsmParameters(steps=steps))
    offsets = np.abs(partition.trajectory[-1][:, None] - partition.trajectory[-1])
    adjacency = (
        np.minimum(offsets, compute_grid_size(len(iris)) - offsets).max(axis=2)
        <= NEIGHBORHOOD_RADIUS
    )
    assert adjusted_rand_score(connected_components(adjacency)[1], partition.get_cluster_ids()) == 1


def test_fraction_of_moving_agents_falls_and_the_run_ends_early(iris):
    moving = np.diff(fit_asm(iris, AsmParameters()).trajectory, axis=0).any(axis=2).mean(axis=1)
    assert moving[0] > 0.5 and moving.min() < 0.1
    assert len(moving) < AsmParameters().steps


def test_agents_jump_further_from_very_different_neighbors():
    def compute_mean_jump(distance):
        distances = distance * (1 - np.eye(200))
        start, after = fit_asm(distances, AsmParameters(0.1, 0.2, 0.6, 0.9, steps=1)).trajectory
        offsets = np.abs(after - start)
        jump_lengths = np.hypot(*np.minimum(offsets, compute_grid_size(200) - offsets).T)
        return jump_lengths[jump_lengths > 0].mean()

    assert compute_mean_jump(1.0) > 2 * compute_mean_jump(0.4)


@pytest.mark.parametrize(
    ("farthest", "crowd", "expected_clusters"), [(1, 0.2, 2), (0.85, 0.2, 3), (0.85, 1, 2)]
)
def test_oversized_component_splits_only_if_all_items_are_related(
    farthest, crowd, expected_clusters
):
    group = np.repeat([0, 1, 2], [40, 40, 20])
    distances = np.array([[0.1, 0.45, farthest], [0.45, 0.1, farthest], [farthest, farthest, 0.1]])
    partition = fit_asm(
        distances[np.ix_(group, group)] * (1 - np.eye(100)), AsmParameters(crowd=crowd)
    )
    assert len(partition.memberships) == expected_clusters
