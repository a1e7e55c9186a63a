"""Properties that every algorithm has."""

from concurrent.futures import ThreadPoolExecutor

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from clustering.algorithms.registry import ALGORITHMS, Method
from clustering.assignment import assign_clusters
from clustering.distances import blend_direct_distances, compute_walk_distances

TRUE_CLUSTER_IDS = np.repeat(np.arange(4), [25, 15, 12, 8])


@pytest.fixture(params=ALGORITHMS, scope="module")
def method(request):
    return Method.from_name(request.param)


@pytest.fixture(scope="module")
def planted():
    """Return distances from text-like similarities, which are sparse even within a cluster."""
    random = np.random.default_rng(0)
    chance = np.where(TRUE_CLUSTER_IDS[:, None] == TRUE_CLUSTER_IDS, 0.6, 0.03)
    upper = np.triu((random.random(chance.shape) < chance) * random.uniform(0.1, 0.5, chance.shape))
    return blend_direct_distances(compute_walk_distances(upper + upper.T), upper + upper.T)


def test_planted_clusters_are_found_without_a_cluster_count(method, planted):
    assert (
        adjusted_rand_score(TRUE_CLUSTER_IDS, method.fit_partition(planted).get_cluster_ids())
        > 0.95
    )


def test_the_same_input_gives_the_same_clusters_in_any_thread(method, planted):
    with ThreadPoolExecutor(4) as threads:
        first, *rest = threads.map(method.fit_partition, [planted] * 8)
    assert all(np.array_equal(first.memberships, other.memberships) for other in rest)


def test_shuffled_input_gives_the_same_groups(method, planted):
    order = np.random.default_rng(1).permutation(len(planted))
    shuffled = method.fit_partition(planted[np.ix_(order, order)]).get_cluster_ids()
    assert (
        adjusted_rand_score(method.fit_partition(planted).get_cluster_ids()[order], shuffled) > 0.95
    )


def test_input_matrix_is_not_modified(method, planted):
    input_matrix = planted.copy()
    method.fit_partition(input_matrix)
    assert np.array_equal(input_matrix, planted)


@settings(max_examples=40)
@given(items=st.integers(1, 25), seed=st.integers(0, 999), levels=st.sampled_from([1, 2, 100]))
def test_any_distances_give_a_valid_partition(method, items, seed, levels):
    upper = np.triu(np.random.default_rng(seed).integers(0, levels, (items, items)), 1)
    distances = (upper + upper.T) / max(levels - 1, 1)
    partition = method.fit_partition(distances)
    assert np.allclose(partition.memberships.sum(axis=0), 1)
    assert ((partition.weights >= 0) & (partition.weights <= 1)).all()

    assignment = assign_clusters(partition, distances)
    assert np.array_equal(assignment.memberships.any(axis=0), assignment.primary >= 0)
    is_assigned = assignment.primary >= 0
    assert (
        assignment.memberships.max(axis=0, initial=0)[is_assigned]
        == assignment.memberships[assignment.primary[is_assigned], is_assigned]
    ).all()
    assert assignment.primary[assignment.find_medoids(distances)].tolist() == list(
        range(len(assignment.raw_memberships))
    )


@pytest.mark.parametrize("end", ["ge", "le"])
def test_bounds_of_each_declared_range_give_a_valid_partition(method, planted, end):
    for field in msgspec.inspect.type_info(type(method.parameters)).fields:
        if field.name not in ("sd1", "sd2", "vd1", "vd2"):  # these also bound each other
            extreme = Method.from_name(method.name, {field.name: getattr(field.type.type, end)})
            assert np.allclose(extreme.fit_partition(planted).memberships.sum(axis=0), 1), (
                field.name
            )


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("lingo", {}, "choose from hybrid, asm"),
        ("asm", {"sd1": 7}, "a number from 0 to 1"),
        ("asm", {"sd1": 0.9}, "must rise"),
        ("nerf", {"sd1": 0.1}, "no parameter `sd1`"),
    ],
)
def test_invalid_algorithm_or_parameter_raises_a_specific_error(name, values, message):
    with pytest.raises(ValueError, match=message):
        Method.from_name(name, values)
