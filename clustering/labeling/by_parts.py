"""Label candidates from the groups that authors have named, such as chapters, tags and sites."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from clustering.labeling.candidates import Candidate, SiblingClusters
from clustering.partition import Array

# The score multiplier of a section, relative to a phrase that matches equally well.
_SECTION_BOOST = 1.3
_MIN_COVERAGE = 0.65
# A section with more than this fraction of the items does not distinguish any cluster.
_MAX_SECTION_FRACTION = 0.85
# A section that covers this fraction of a cluster excludes its ancestors.
_SPECIFIC_COVERAGE = 0.75


@dataclass(frozen=True)
class SiteSection:
    """A named group of items, such as a chapter, a tag or a site.

    path: its path in the site's outline, or () for a list.
    is_leaf: whether most of its items are directly in it, and not in a subsection.
    """

    name: str
    item_indices: Sequence[int]
    path: tuple[str, ...]
    is_leaf: bool


def find_section_candidates(
    sections: Sequence[SiteSection], siblings: SiblingClusters
) -> list[list[Candidate]]:
    """Return, for each cluster of `siblings`, the `sections` that could label it."""
    fits = _build_section_masks(sections, len(siblings.in_scope)).T.astype(np.float32)
    scores, coverage = siblings.compute_match(fits)
    sizes = siblings.in_scope @ fits
    # A cluster must contain half of a section to be labeled with it. A leaf is exempt, because no
    # more specific name exists for a subset of it.
    has_majority = 2 * (siblings.members @ fits) >= sizes
    is_usable = (coverage >= _MIN_COVERAGE) & (
        sizes <= _MAX_SECTION_FRACTION * siblings.in_scope.sum()
    )
    is_usable &= has_majority | np.array([section.is_leaf for section in sections], bool)

    def build_candidates(cluster: int) -> list[Candidate]:
        usable = np.flatnonzero(is_usable[cluster]).tolist()
        specific_paths = [
            sections[index].path
            for index in usable
            if coverage[cluster, index] >= _SPECIFIC_COVERAGE
        ]
        ancestor_paths = {path[:depth] for path in specific_paths for depth in range(2, len(path))}
        return [
            Candidate(
                partial(str, sections[index].name),
                fits[:, index],
                scores[cluster, index].item(),
                _SECTION_BOOST * scores[cluster, index].item(),
                coverage[cluster, index].item(),
                is_section=True,
                path=sections[index].path,
            )
            # Reversed, so that the deeper section wins a tie.
            for index in reversed(usable)
            if sections[index].path not in ancestor_paths
        ]

    return list(map(build_candidates, range(len(scores))))


def build_leaf_masks(sections: Sequence[SiteSection], n_items: int) -> Array:
    """Return an (n_leaves, n_items) mask of the items in each leaf section."""
    return _build_section_masks([section for section in sections if section.is_leaf], n_items)


def _build_section_masks(sections: Sequence[SiteSection], n_items: int) -> Array:
    """Return an (n_sections, n_items) mask of the items in each section."""
    masks = np.zeros((len(sections), n_items), bool)
    for row, section in zip(masks, sections, strict=True):
        row[section.item_indices] = True
    return masks
