"""The site structure of a set of results: their sections, lists and inbound links."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from indexer.index.columns import add_list_part, get_part_paths
from indexer.index.reader import Index
from indexer.util.arrays import Array
from search.features.term_weights import TermWeights

type Path = tuple[str, ...]

# A section with more than this fraction of the results is uninformative.
_MAX_SECTION_FRACTION = 1 / 3
# Each level of a shared path gets this fraction of the weight that the levels above it leave.
_LEVEL_WEIGHT = 0.75


@dataclass(frozen=True)
class SiteStructure:
    """The site metadata of n_results results. Every field has one entry for each result.

    paths: the site's name, the breadcrumbs and the short title.
    list_names: the names of the lists that link to the page.
    common_prefix_lengths: the number of leading breadcrumbs that most of the site shares.
    is_section: whether the page heads a section.
    is_listing: whether the page is a listing or the source of another page.
    linked_from: (n_results, max_links) keys of the pages that link to it, padded with 0.
    """

    paths: list[Path]
    list_names: list[list[str]]
    common_prefix_lengths: Array
    is_section: Array
    is_listing: Array
    linked_from: Array

    @classmethod
    def from_pages(cls, index: Index, pages: Array) -> SiteStructure:
        """Read the site metadata of `pages`, an array of page numbers, from `index`."""
        columns = index.placements
        paths = [tuple(lines.split("\n")) for lines in columns.paths.take(pages)]
        lists = list(map(str.splitlines, columns.lists.take(pages)))
        arrays = columns.common_steps, columns.is_part, columns.is_listing, columns.linked_from
        return cls(paths, lists, *(array[pages] for array in arrays))

    def select_results(self, positions: Array) -> SiteStructure:
        """Return the structure of the results at `positions`, in that order."""
        paths = [self.paths[position] for position in positions.tolist()]
        lists = [self.list_names[position] for position in positions.tolist()]
        arrays = self.common_prefix_lengths, self.is_section, self.is_listing, self.linked_from
        return SiteStructure(paths, lists, *(array[positions] for array in arrays))

    def get_breadcrumbs(self) -> list[list[str]]:
        """Return each result's path without the site's name and the page's own title."""
        return [list(path[1:-1]) for path in self.paths]

    def get_section_paths(self, depth: int) -> list[Path]:
        """Return the path of each result's section or list at `depth`, where 0 is the site."""
        return [
            add_list_part(self._get_ancestor_paths(position), names)[depth]
            for position, names in enumerate(self.list_names)
        ]

    def _get_ancestor_paths(self, position: int) -> list[Path]:
        """Return the paths of the site and the sections that contain a result, from the top."""
        return get_part_paths(
            self.paths[position],
            self.common_prefix_lengths.item(position),
            self.is_section.item(position),
        )

    @cached_property
    def sections(self) -> dict[Path, list[int]]:
        """The positions of the results in each site and section. Parents precede their children."""
        positions_by_path = defaultdict[Path, list[int]](list)
        for position in range(len(self.paths)):
            for path in self._get_ancestor_paths(position):
                positions_by_path[path].append(position)
        return positions_by_path

    @cached_property
    def lists(self) -> dict[Path, list[int]]:
        """The positions of the results on each list, keyed by (site name, list name)."""
        lists = defaultdict[Path, list[int]](list)
        for position, (path, names) in enumerate(zip(self.paths, self.list_names, strict=True)):
            for name in names:
                lists[path[0], name].append(position)
        return lists

    def compute_list_similarity(self) -> Array:
        """Return the (n_results, n_results) cosines of the results' sets of lists."""
        item_indices = np.array(
            [position for positions in self.lists.values() for position in positions], int
        )
        list_ids = np.repeat(np.arange(len(self.lists)), list(map(len, self.lists.values())))
        return TermWeights(
            len(self.paths), item_indices, list_ids, np.ones(len(item_indices))
        ).compute_cosines()

    def compute_outline_similarity(self) -> Array:
        """Return the (n_results, n_results) weighted overlap of the results' outline paths.

        Sections with more than _MAX_SECTION_FRACTION of the results are skipped.
        """
        n_results = len(self.paths)
        weights = np.zeros((n_results, len(self.sections)), np.float32)
        remaining, last_large_section = np.ones(n_results), np.full(n_results, -1)
        for column, (path, positions) in enumerate(self.sections.items()):
            if len(positions) <= _MAX_SECTION_FRACTION * n_results:
                weights[positions, column] = _LEVEL_WEIGHT * remaining[positions]
                remaining[positions] *= 1 - _LEVEL_WEIGHT
            elif len(path) > 1:
                last_large_section[positions] = column
        # The pages that are directly in a large section count as a section of their own.
        (direct,) = ((remaining == 1) & (last_large_section >= 0)).nonzero()
        fraction = np.bincount(last_large_section[direct])[last_large_section[direct]] / n_results
        weights[direct, last_large_section[direct]] = _LEVEL_WEIGHT * np.minimum(
            2 * (1 - fraction), 1
        )
        return np.asarray(weights @ np.sign(weights.T))

    def compute_link_similarity(self) -> Array:
        """Return the (n_results, n_results) cosines of the inbound links (co-citation)."""
        return TermWeights.from_keys(self.linked_from).compute_cosines()
