"""The cluster tree as it is displayed, including the out-of-sample results."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from indexer.util.arrays import Array
from search.clusters.level import ClusterTree
from search.clusters.out_of_sample import OutOfSampleResults
from search.responses import OTHER_LABEL, Cluster, Clusters, Member


@dataclass(frozen=True)
class ClusterNode:
    """A cluster or, if `is_rest`, the results that are in no cluster of their level.

    positions: (n_members,) positions in the ranking. Primary members come first, then secondary
        members, then out-of-sample results.
    memberships: (n_members,) membership of each.
    medoid_position: the position of the most central member.
    """

    label: str
    positions: Array
    memberships: Array
    medoid_position: int
    keywords: Sequence[str] = ()
    children: Sequence[ClusterNode] = ()
    is_rest: bool = False

    def __len__(self) -> int:
        return len(self.positions)

    def find_members(self, positions: Collection[int]) -> list[tuple[int, float]]:
        """Return (position, membership) for each member whose position is in `positions`."""
        entries = zip(self.positions.tolist(), self.memberships.round(3).tolist(), strict=True)
        return [entry for entry in entries if entry[0] in positions]


def build_nodes(
    tree: ClusterTree,
    out_of_sample: OutOfSampleResults | None = None,
    rest_label: str = OTHER_LABEL,
) -> list[ClusterNode]:
    """Return a node for each cluster in `tree`, with the `out_of_sample` results assigned.

    Results in no cluster get a final node named `rest_label`, so each level covers all its results.
    """
    level = tree.clustering
    nodes = []
    added_positions = added_cluster_ids = added_memberships = np.empty(0, int)
    if out_of_sample:
        added_positions = out_of_sample.positions
        added_cluster_ids, added_memberships = out_of_sample.assign_to_clusters(level)
    for cluster_id, (label, row) in enumerate(zip(level.labels, level.memberships, strict=True)):
        (member_indices,) = row.nonzero()
        is_added = added_cluster_ids == cluster_id
        member_indices = member_indices[
            np.argsort(level.primary[member_indices] != cluster_id, kind="stable")
        ]
        children = []
        if subtree := tree.children.get(cluster_id):
            children = build_nodes(
                subtree,
                out_of_sample and out_of_sample.select_rows(is_added),
                f"More in {label.text}",
            )
        positions = np.concatenate([level.members[member_indices], added_positions[is_added]])
        memberships = np.concatenate([row[member_indices], added_memberships[is_added]])
        medoid_position, keywords = level.typical[cluster_id], label.get_keywords()
        nodes.append(
            ClusterNode(label.text, positions, memberships, medoid_position, keywords, children)
        )
    outliers = np.concatenate(
        [level.members[level.primary < 0], added_positions[added_cluster_ids < 0]]
    )
    if len(outliers):
        nodes.append(
            ClusterNode(
                rest_label, outliers, np.ones(len(outliers)), outliers.item(0), is_rest=True
            )
        )
    return nodes


def walk_nodes(nodes: Iterable[ClusterNode]) -> Iterator[ClusterNode]:
    """Yield `nodes` and all their descendants in preorder."""
    for node in nodes:
        yield node
        yield from walk_nodes(node.children)


def build_clusters_response(
    nodes: Sequence[ClusterNode], positions: Array, include_sizes: bool = False
) -> Clusters:
    """Convert `nodes` to the API's Clusters, for a response with the results at `positions`.

    Member indices refer to `positions`. With `include_sizes`, each cluster reports its total size.
    """
    index_by_position = {position: index for index, position in enumerate(positions.tolist())}

    def build_members(node: ClusterNode) -> list[Member]:
        entries = sorted(
            (index_by_position[position], membership)
            for position, membership in node.find_members(index_by_position)
        )
        return [Member(*entry) for entry in entries]

    def build_cluster(node: ClusterNode) -> Cluster:
        members, subclusters = build_members(node), list(map(build_cluster, node.children))
        strongest = max(members, key=lambda member: member.membership).index if members else None
        typical = index_by_position.get(node.medoid_position, strongest)
        size = len(node) if include_sizes else None
        return Cluster(node.label, members, list(node.keywords), typical, subclusters, size)

    other = [member.index for node in nodes if node.is_rest for member in build_members(node)]
    return Clusters([build_cluster(node) for node in nodes if not node.is_rest], other)
