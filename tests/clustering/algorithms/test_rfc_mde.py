from math import exp

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from clustering.algorithms.hybrid import HybridParameters, fit_hybrid
from clustering.algorithms.nerf import NerfParameters, fit_nerf
from clustering.algorithms.relational import RelationalDistances
from clustering.algorithms.rfc_mde import RfcMdeParameters, fit_rfc_mde, refine_rfc_mde
from search.request import Request

CENTERS = np.array([[0.15, 0.2], [0.85, 0.15], [0.45, 0.45], [0.2, 0.85], [0.7, 0.8]])


def test_the_relational_updates_equal_the_equations_on_the_points():
    random = np.random.default_rng(0)
    points, u = random.random((12, 3)), random.dirichlet([1, 1], 12).T
    m, alpha, items = 2.2, 1.0, range(12)
    actual = refine_rfc_mde(
        cdist(points, points), u, RfcMdeParameters(0, m, alpha, 0, iterations=3)
    )

    w, sigma = np.ones_like(u), None
    for _ in range(3):
        mass = u**m * w
        centers = [sum(mass[i, j] * points[j] for j in items) / mass[i].sum() for i in (0, 1)]  # 8
        d2 = np.array([[sum((points[j] - center) ** 2) for j in items] for center in centers])
        if sigma is None:
            sigma = [mass[i] @ d2[i] / mass[i].sum() for i in (0, 1)]
        else:
            sigma = [mass[i] @ d2[i] ** 2 / (mass[i] @ d2[i]) / (2 + alpha) for i in (0, 1)]  # 7
        near = (1 / d2) ** (1 / (m - 1))
        u = np.array([[near[i, j] / near[:, j].sum() for j in items] for i in (0, 1)])  # 9
        w = np.array([[exp(-d2[i, j] / (2 * sigma[i])) for j in items] for i in (0, 1)])

    assert actual.memberships == pytest.approx(u)
    assert actual.weights == pytest.approx(w)


def test_beta_spread_is_the_minimum_that_makes_every_distance_non_negative():
    distances = np.array([[0, 1, 0.1], [1, 0, 0.1], [0.1, 0.1, 0]])  # no triangle has these sides
    center = np.array([0.5, 0.5, 0])
    relation = RelationalDistances(distances)
    actual = relation.compute_squared_distances(center[None])[0]

    spread = distances**2 + relation.beta * (1 - np.eye(3))
    assert relation.beta > 0
    assert actual == pytest.approx(spread @ center - center @ spread @ center / 2, abs=1e-9)
    assert actual.min() == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_rfc_mde_finds_centers_better_than_nerf_with_52_percent_noise(seed):
    random = np.random.default_rng(seed)
    shapes = zip(CENTERS, (0.03, 0.04, 0.02, 0.035, 0.03), (50, 60, 40, 50, 40), strict=True)
    clean = [random.normal(center, spread, (size, 2)) for center, spread, size in shapes]
    points = np.vstack([*clean, random.random((260, 2))])
    distances = cdist(points, points)

    def compute_center_error(partition):
        mass = partition.memberships**2.2 * partition.weights
        center_distances = cdist(CENTERS, mass @ points / mass.sum(axis=1, keepdims=True))
        return center_distances[linear_sum_assignment(center_distances)].mean()

    robust = fit_rfc_mde(distances, RfcMdeParameters(5, 2.2, least_scale=0.01))
    assert compute_center_error(robust) < 0.7 * compute_center_error(
        fit_nerf(distances, NerfParameters(5, 2.2))
    )
    weights = robust.weights.max(axis=0)
    assert np.median(weights[240:]) < 0.05 < 0.7 < np.median(weights[:240])


def test_on_text_the_scales_are_estimated_and_alpha_changes_the_weights(sample):
    distances = sample.collection.engine.find_hits(
        Request("mouse OR crane OR java")
    ).ranked.result_set.similarity.distances
    loose, tight = (fit_hybrid(distances, HybridParameters(alpha=alpha)) for alpha in (0, 10))
    scales = loose.centers.scales.ravel()
    assert scales.max() > 2 * scales.min() > 1e-4
    assert tight.weights.max(axis=0).mean() < loose.weights.max(axis=0).mean() / 2
