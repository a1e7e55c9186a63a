"""SVG data for the plots of a clustering's distances, memberships and ant positions."""

from collections import Counter
from itertools import groupby

import numpy as np

from clustering.algorithms.asm import compute_grid_size
from clustering.assignment import OUTLIER_WEIGHT
from indexer.util.arrays import Array
from search.clusters.level import Clustering

SHADE_COUNT = 6
_MAX_HEAT_MAP_SIZE = 150  # cells along a side; larger matrices are subsampled
_ANT_SPACING = 0.58  # in cells; ants of radius 0.5 then nearly touch
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


class AlgorithmPlots:
    """The plots of one clustering.

    `order` holds the result indices in plotting order: by cluster with Other last, and then by
    descending robust weight.
    """

    outlier_weight = OUTLIER_WEIGHT

    def __init__(self, clustering: Clustering) -> None:
        assert clustering.partition
        self._clustering = clustering
        self._partition = clustering.partition
        cluster_indices = clustering.primary
        self._weights = self._partition.weights[
            self._partition.get_cluster_ids(), np.arange(len(cluster_indices))
        ]
        self.order = np.lexsort((-self._weights, cluster_indices, cluster_indices < 0))
        self.is_fuzzy = self._partition.is_fuzzy
        self.has_weights = bool((self._weights < 1).any())
        self.has_ants = self._partition.trajectory is not None

    def compute_bands(self) -> list[tuple[int, int, int]]:
        """Return (cluster index, start position in `order`, size) for each cluster."""
        sizes = Counter(self._clustering.primary[self.order].tolist())
        starts = np.cumsum([0, *sizes.values()]).tolist()
        return list(zip(sizes, starts, sizes.values(), strict=False))

    def build_heat_map(self) -> tuple[int, list[str]]:
        """Return the similarity heat map's side length in cells, and an SVG path for each shade.

        The paths are in order of increasing similarity. Cells of shade 0 are not drawn.
        """
        positions = np.linspace(0, len(self.order) - 1, min(len(self.order), _MAX_HEAT_MAP_SIZE))
        sample = self.order[positions.round().astype(int)]
        similarities = 1 - self._clustering.distances[np.ix_(sample, sample)]
        shades = np.rint(similarities * SHADE_COUNT).astype(int)
        strokes_by_shade: list[list[str]] = [[] for _ in range(SHADE_COUNT + 1)]
        for y, row in enumerate(shades.tolist()):
            x = 0
            for shade, cells in groupby(row):
                width = len(list(cells))
                strokes_by_shade[shade].append(f"M{x} {y}.5h{width}")
                x += width
        return len(sample), ["".join(strokes) for strokes in strokes_by_shade[1:]]

    def build_membership_paths(self) -> list[str]:
        """Return an SVG path for each cluster's layer of a stacked bar chart, 100 units high."""
        heights = 100 * self._clustering.memberships[:, self.order]
        tops = np.cumsum(heights, axis=0) - heights
        return list(map(_build_bar_path, tops, heights, strict=True))

    def build_weight_path(self) -> str:
        """Return the SVG path of a bar chart, 100 units high, of the results' robust weights."""
        heights = 100 * self._weights[self.order]
        return _build_bar_path(100 - heights, heights)

    def build_replay_frames(self) -> tuple[int, list[list[list[float]]]]:
        """Return the ASM grid's side length, and frames of shape (steps, ants, 3).

        The last axis holds x, y, and 1 if the ant moves in the next step or else 0.
        """
        trajectory = self._partition.trajectory
        assert trajectory is not None
        move_masks = np.abs(np.diff(trajectory, axis=0, append=trajectory[-1:])).sum(axis=2) > 0
        frames = []
        for cells, move_mask in zip(trajectory, move_masks, strict=True):
            # Ants that share a cell are drawn in a spiral around its center.
            rank_in_cell = np.tril((cells[:, None] == cells).all(axis=2), -1).sum(axis=1)
            radius, angle = _ANT_SPACING * np.sqrt(rank_in_cell), _GOLDEN_ANGLE * rank_in_cell
            x, y = cells.T + 0.5 + radius * [np.cos(angle), np.sin(angle)]
            frames.append(np.column_stack([x, y, move_mask]).round(1).tolist())
        return compute_grid_size(len(self.order)), frames


def _build_bar_path(tops: Array, heights: Array) -> str:
    """Return an SVG path whose stroke in column x starts at `tops[x]` and is `heights[x]` long."""
    bars = enumerate(zip(tops.tolist(), heights.tolist(), strict=True))
    return "".join(f"M{x}.5 {top:.1f}v{height:.1f}" for x, (top, height) in bars if height > 0.05)
