"""The layout of a Sankey diagram between two clusterings of the same results."""

from collections import Counter
from dataclasses import dataclass

from search.clusters.level import Clustering
from search.responses import OTHER_LABEL

_TOTAL_BAR_HEIGHT = 380  # pixels, for all results together
_MIN_ROW_HEIGHT = 40  # pixels, since a row is a touch target
_ROW_GAP = 4


@dataclass(frozen=True)
class Node:
    """A cluster's bar, centered in a row that is tall enough for its label. Other has index -1."""

    cluster_index: int
    label: str
    size: int
    top: float
    height: float


@dataclass(frozen=True)
class Ribbon:
    """The `size` results that are in cluster `source` on the left and `target` on the right."""

    source: int
    target: int
    size: int
    source_top: float
    target_top: float
    height: float


class Sankey:
    """A Sankey diagram from the `left` clustering to the `right` one, in pixels.

    `cluster_pairs` holds each result's (left, right) cluster indices. `left_nodes` and
    `right_nodes` map cluster indices to nodes, from top to bottom.
    """

    def __init__(self, left: Clustering, right: Clustering) -> None:
        self.cluster_pairs: list[tuple[int, int]] = list(
            zip(left.primary.tolist(), right.primary.tolist(), strict=True)
        )
        self._overlaps = Counter(self.cluster_pairs)
        self._height_per_result = _TOTAL_BAR_HEIGHT / len(self.cluster_pairs)
        sources = sorted(
            {source for source, _ in self.cluster_pairs}, key=lambda index: (index < 0, index)
        )
        # Order the right clusters by their largest source, so that few ribbons cross.
        main_source = {target: source for (source, target), _ in self._overlaps.most_common()[::-1]}
        targets = sorted(
            main_source, key=lambda index: (index < 0, sources.index(main_source[index]), index)
        )
        self.left_nodes, left_height = self._layout_nodes(left, sources)
        self.right_nodes, right_height = self._layout_nodes(right, targets)
        self.height = max(left_height, right_height)

    def layout_ribbons(self) -> list[Ribbon]:
        """Return a ribbon for each pair of left and right clusters that share a result."""
        ribbons = []
        target_tops = {target: node.top for target, node in self.right_nodes.items()}
        for source, node in self.left_nodes.items():
            top = node.top
            for target in self.right_nodes:
                if size := self._overlaps[source, target]:
                    height = size * self._height_per_result
                    ribbons.append(Ribbon(source, target, size, top, target_tops[target], height))
                    top += height
                    target_tops[target] += height
        return ribbons

    def find_disagreements(self) -> list[int]:
        """Return the indices of the results whose left and right clusters are not matched.

        Clusters are matched one to one, greedily by overlap. Other is matched with Other.
        """
        matching = {-1: -1}
        for (source, target), _ in self._overlaps.most_common():
            if source not in matching and target not in matching.values():
                matching[source] = target
        return [
            index
            for index, (source, target) in enumerate(self.cluster_pairs)
            if matching.get(source) != target
        ]

    def _layout_nodes(
        self, clustering: Clustering, cluster_indices: list[int]
    ) -> tuple[dict[int, Node], float]:
        """Stack a node for each of `cluster_indices`. Return the nodes and their total height."""
        nodes = {}
        row_top = 0.0
        for index in cluster_indices:
            size = int((clustering.primary == index).sum())
            height = size * self._height_per_result
            row_height = max(height, _MIN_ROW_HEIGHT)
            label = clustering.labels[index].text if index >= 0 else OTHER_LABEL
            nodes[index] = Node(index, label, size, row_top + (row_height - height) / 2, height)
            row_top += row_height + _ROW_GAP
        return nodes, row_top
