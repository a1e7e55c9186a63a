"""Comparison of several clustering methods on the same results."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import msgspec
import numpy as np

from clustering.algorithms.registry import Method
from clustering.metrics import Quality, compute_agreement, compute_quality
from search.clusters.external import build_result_set
from search.clusters.hierarchy import cluster_top_level
from search.clusters.level import Clustering, ClusterTree
from search.clusters.nodes import build_clusters_response, build_nodes
from search.hits import Hits
from search.responses import Cluster, Result

MAX_COMPARED_RESULTS = 500
_MIN_COMPARED_RESULTS = 4


@dataclass(frozen=True)
class RunConfig:
    """One side of a comparison. `meaning` enables embeddings, if the index has them."""

    method: Method
    meaning: bool = True


class Run(msgspec.Struct):
    """One algorithm's clusters. `milliseconds` is the time taken to cluster and label."""

    algorithm: str
    parameters: dict[str, Any]
    meaning: bool
    milliseconds: float
    quality: Quality
    clusters: list[Cluster]
    other: list[int]


class Pair(msgspec.Struct):
    """The agreement of the runs at the indices `first` and `second`. 1 is full agreement.

    The metrics are None if there are too few results to compare.
    """

    first: int
    second: int
    ari: float | None = None
    nmi: float | None = None
    bcubed: float | None = None


class Comparison(msgspec.Struct):
    query: str
    results: list[Result]
    runs: list[Run]
    agreement: list[Pair]


def compare_methods(
    query: str, hits: Hits, configs: Sequence[RunConfig]
) -> tuple[Comparison, list[Clustering]]:
    """Cluster `hits` once for each of `configs`. Return the comparison and each run's clustering.

    Every run's quality is measured on the same distance matrix.
    """
    runs, clusterings = [], []
    all_results = hits.ranked.result_set if hits.ranked else build_result_set([])
    positions = np.arange(len(all_results))
    reference_distances = all_results.similarity.distances if len(all_results) else np.empty((0, 0))
    for config in configs:
        result_set = all_results if config.meaning else all_results.drop_embeddings()
        # The first run is not timed, because it includes imports and the shared phrase extraction.
        cluster_top_level(result_set, config.method)
        start_time = time.perf_counter()
        clustering = cluster_top_level(result_set, config.method)
        milliseconds = round((time.perf_counter() - start_time) * 1000, 2)
        response = build_clusters_response(build_nodes(ClusterTree(clustering)), positions)
        runs.append(
            Run(
                algorithm=config.method.name,
                parameters=msgspec.structs.asdict(config.method.parameters),
                meaning=result_set.has_embeddings,
                milliseconds=milliseconds,
                quality=compute_quality(
                    reference_distances,
                    clustering.primary,
                    [label.fits for label in clustering.labels],
                ),
                clusters=response.clusters,
                other=response.other,
            )
        )
        clusterings.append(clustering)
    pairs = [
        Pair(
            a,
            b,
            *msgspec.structs.astuple(
                compute_agreement(clusterings[a].primary, clusterings[b].primary)
            ),
        )
        if len(all_results) >= _MIN_COMPARED_RESULTS
        else Pair(a, b)
        for a, b in combinations(range(len(runs)), 2)
    ]
    results = hits.ranked.build_results(positions) if hits.ranked else []
    return Comparison(query, results, runs, pairs), clusterings
