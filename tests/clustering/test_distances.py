"""Compare the random-walk distances with a reference implementation in plain loops."""

from math import ceil, dist, sqrt

import numpy as np
import pytest

from clustering.distances import compute_walk_distances


def compute_reference_distances(similarity):
    items = range(len(similarity))

    def compute_edge_weight(a, b):
        closer = sum(similarity[a][c] > similarity[a][b] for c in items if c != a)
        sizes = [ceil(share * sqrt(len(items))) for share in (0.25, 0.5, 1, 2, 4)]
        return 0 if a == b else similarity[a][b] * sum(closer < size for size in sizes)

    links = [[compute_edge_weight(a, b) + compute_edge_weight(b, a) for b in items] for a in items]
    self_loop = 0.05 * sum(map(sum, links)) / len(items)
    for a in items:
        links[a][a] = self_loop
    degrees = [sum(row) for row in links]
    ends, is_sparse = [], (similarity == 0).mean() > 0.25
    for start in items:
        stay = self_loop / degrees[start]
        step_weights = [
            (similarity if is_sparse else links)[start][a] * (a != start) for a in items
        ]
        distribution = [
            stay if a == start else (1 - stay) * step_weights[a] / sum(step_weights) for a in items
        ]
        two_step = [sum(distribution[a] * links[a][b] / degrees[a] for a in items) for b in items]
        three_step = [sum(two_step[a] * links[a][b] / degrees[a] for a in items) for b in items]
        distribution = [(two_step[a] / 4 + three_step[a]) / sqrt(degrees[a]) for a in items]
        ends.append([share / dist(distribution, [0] * len(items)) for share in distribution])
    distances = [[dist(a, b) ** 2 / 2 for b in ends] for a in ends]
    ascending = sorted(distance for row in distances for distance in row)
    normalizer = max(ascending[int(0.8 * len(ascending))], 0.5)
    return np.minimum(np.array(distances) / normalizer, 1)


@pytest.mark.parametrize("across", [0, 0.2])
@pytest.mark.parametrize(("items", "groups"), [(7, 1), (30, 1), (30, 3), (40, 5)])
def test_distances_are_those_between_the_ends_of_short_walks(items, groups, across):
    group = np.arange(items) % groups
    upper = np.triu(np.random.default_rng(items).random((items, items)), 1)
    upper *= np.where(group[:, None] == group, 1, across)
    similarity = upper + upper.T + np.eye(items)
    assert compute_walk_distances(similarity) == pytest.approx(
        compute_reference_distances(similarity), abs=1e-4
    )
