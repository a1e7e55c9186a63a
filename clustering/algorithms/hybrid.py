"""The default algorithm: ASM finds the clusters, and RFC-MDE computes fuzzy memberships."""

from dataclasses import replace

import numpy as np

from clustering.algorithms.asm import AsmParameters, fit_asm
from clustering.algorithms.initialization import initialize_from_cluster_ids
from clustering.algorithms.relational import Fuzzifier, Iterations
from clustering.algorithms.rfc_mde import Alpha, MinScale, RfcMdeParameters, refine_rfc_mde
from clustering.partition import Array, Partition

_RFC_MDE_DEFAULTS = RfcMdeParameters()


class HybridParameters(AsmParameters, frozen=True, forbid_unknown_fields=True):
    fuzzifier: Fuzzifier = _RFC_MDE_DEFAULTS.fuzzifier
    alpha: Alpha = _RFC_MDE_DEFAULTS.alpha
    least_scale: MinScale = _RFC_MDE_DEFAULTS.least_scale
    # If run to convergence, each center drifts to its cluster's densest region and loses the
    # peripheral members.
    iterations: Iterations = 3


def fit_hybrid(distances: Array, parameters: HybridParameters) -> Partition:
    """Cluster (n_items, n_items) `distances` with ASM, and refine the result with RFC-MDE."""
    asm_partition = fit_asm(distances, parameters)
    initial_memberships = initialize_from_cluster_ids(asm_partition.get_cluster_ids())
    # Without priors, a small cluster would absorb the periphery of an adjacent large one.
    refined = refine_rfc_mde(
        distances,
        initial_memberships,
        parameters,
        np.sqrt(initial_memberships.sum(axis=1, keepdims=True)),
    )
    return replace(refined, trajectory=asm_partition.trajectory)
