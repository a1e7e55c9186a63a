from itertools import product
from statistics import mean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn import metrics

from clustering.metrics import Quality, compute_agreement, compute_quality


@given(st.lists(st.tuples(st.integers(-1, 3), st.integers(-1, 3)), min_size=2, max_size=30))
def test_agreement_matches_sklearn_with_outliers_as_singletons(pairs):
    first, second = np.array(pairs).T
    a, b = (np.where(side < 0, 10 + np.arange(len(side)), side) for side in (first, second))
    both = [sum((a == x) & (b == y)) for x, y in zip(a, b, strict=True)]
    precision = np.mean([n / sum(b == y) for n, y in zip(both, b, strict=True)])
    recall = np.mean([n / sum(a == x) for n, x in zip(both, a, strict=True)])

    actual = compute_agreement(first, second)
    assert actual.ari == pytest.approx(metrics.adjusted_rand_score(a, b))
    assert actual.nmi == pytest.approx(metrics.normalized_mutual_info_score(a, b), abs=1e-9)
    assert actual.bcubed == pytest.approx(2 * precision * recall / (precision + recall))


def test_quality_matches_its_definitions_and_excludes_outliers():
    points = np.random.default_rng(0).random((10, 2))
    distances, primary = cdist(points, points), np.array([0, 0, 0, 1, 1, 1, 1, 1, -1, -1])
    groups = [range(3), range(3, 8)]

    def compute_mean_square(one, other):
        return mean(distances[k, j] ** 2 for k, j in product(one, other) if k != j)

    actual = compute_quality(distances, primary)
    assert actual.coverage == 0.8
    assert actual.silhouette == pytest.approx(metrics.silhouette_score(points[:8], primary[:8]))
    assert actual.intra_distance == pytest.approx(
        mean(compute_mean_square(g, g) for g in groups for _ in g)
    )
    assert actual.inter_distance == pytest.approx(compute_mean_square(*groups))


def test_metrics_are_none_without_clusters():
    assert compute_quality(np.zeros((2, 2)), np.array([-1, -1])) == Quality(0, None, None, None)
