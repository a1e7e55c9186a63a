"""Recursive clustering of results into a tree of labeled clusters."""

from collections.abc import Sequence

import numpy as np

from clustering.algorithms.registry import Method
from clustering.labeling.choose import Label
from indexer.util.arrays import Array
from search.clusters.level import Clustering, ClusterTree, LevelClusterer
from search.clusters.nodes import build_clusters_response, build_nodes
from search.features.result_set import ResultSet
from search.responses import Clusters

MAX_RESULTS = 2_000
MIN_SPLIT_SIZE = 10
MAX_TREE_DEPTH = 3


def cluster_top_level(results: ResultSet, method: Method) -> Clustering:
    """Cluster all of `results` into one level of labeled clusters."""
    if not len(results):
        return Clustering(np.empty(0, int), np.empty(0, int), np.empty((0, 0)), np.empty((0, 0)))
    return LevelClusterer(results, method, np.arange(len(results))).build_clustering()


def cluster_results(results: ResultSet, method: Method, subclusters: bool = False) -> Clusters:
    """Cluster `results` and return the API's response, with nested clusters if `subclusters`."""
    top_level = cluster_top_level(results, method)
    tree = build_subclusters(results, method, top_level) if subclusters else ClusterTree(top_level)
    return build_clusters_response(build_nodes(tree), np.arange(len(results)))


def build_subclusters(results: ResultSet, method: Method, top_level: Clustering) -> ClusterTree:
    """Return the tree that results from splitting the clusters of `top_level` recursively.

    The tree has at most MAX_TREE_DEPTH levels, and no label occurs twice in it.
    """
    tree = ClusterTree(top_level)
    used_labels, parents = list(top_level.labels), [tree]
    for _ in range(MAX_TREE_DEPTH - 1):
        children = []
        for parent in parents:
            for cluster_id, row in enumerate(parent.clustering.memberships):
                members = parent.clustering.members[row > 0]
                if clustering := _split_cluster(results, method, members, used_labels):
                    parent.children[cluster_id] = ClusterTree(clustering)
                    children.append(parent.children[cluster_id])
                    used_labels += clustering.labels
        parents = children
    return tree


def _split_cluster(
    results: ResultSet, method: Method, member_positions: Array, used_labels: Sequence[Label]
) -> Clustering | None:
    """Cluster the results at `member_positions`, without reusing any of `used_labels`.

    Return None if there are fewer than MIN_SPLIT_SIZE members, if fewer than two clusters are
    found, or if at least half of the members are outliers.
    """
    if len(member_positions) < MIN_SPLIT_SIZE:
        return None
    clustering = LevelClusterer(results, method, member_positions, used_labels).build_clustering()
    return (
        clustering if len(clustering.labels) > 1 and (clustering.primary < 0).mean() < 0.5 else None
    )
