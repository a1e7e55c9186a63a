"""Label candidates, and their scoring against a cluster's members and the other items."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from clustering.partition import Array

# A function, so that only the keywords of displayed labels are extracted from the text.
type KeywordGetter = Callable[[], list[str]]

# The minimum match and coverage, for a candidate that is in the titles and for one that is not.
_THRESHOLDS = (0.3, 0.5)
_NON_TITLE_THRESHOLDS = (0.42, 0.6)
# Smoothing: each cluster is scored as if it had this many more members with a fit of 0.
_PSEUDOCOUNT = 2
# Less than 1, so that a cluster of all the items still gets a label.
_MAX_EXPECTED_FRACTION = 0.95


class LabelThreshold(IntEnum):
    """How well a candidate must match its cluster to become the label."""

    ANY = 0
    LENIENT = 1  # the label must match most members
    STRICT = 2  # the same, with higher thresholds if no title or breadcrumb has the label


class Candidate(NamedTuple):
    """A possible label for one cluster.

    get_text: returns the text, which is slow to extract.
    fits: (n_items,) degree to which each item matches the candidate, in [0, 1].
    match: how well it describes this cluster alone; see `SiblingClusters.compute_match`.
    score: `match`, multiplied by factors for the candidate's quality as a label.
    coverage: the fraction of the cluster's members with a positive fit.
    is_in_titles: whether the members' titles or breadcrumbs show it.
    is_section: whether it is the name of a site section.
    path: that section's path in the outline, if it has one.
    """

    get_text: Callable[[], str]
    fits: Array
    match: float
    score: float
    coverage: float
    is_in_titles: bool = True
    is_section: bool = False
    path: tuple[str, ...] = ()

    def is_acceptable(self, threshold: LabelThreshold) -> bool:
        """Return whether `match` and `coverage` are high enough for `threshold`."""
        if threshold == LabelThreshold.ANY:
            return True
        is_lenient = self.is_in_titles or threshold == LabelThreshold.LENIENT
        min_match, min_coverage = _THRESHOLDS if is_lenient else _NON_TITLE_THRESHOLDS
        return self.match >= min_match and self.coverage > min_coverage


@dataclass(frozen=True)
class SiblingClusters:
    """The clusters of one level, which their labels must distinguish.

    cluster_ids: (n_items,) cluster of each item, or -1.
    in_scope: (n_items,) mask of the items at this level, including its outliers.
    """

    cluster_ids: Array
    in_scope: Array

    @cached_property
    def members(self) -> Array:
        """The (n_clusters, n_items) indicator matrix of the members, as floats."""
        return np.asarray(
            np.arange(self.cluster_ids.max() + 1)[:, None] == self.cluster_ids, np.float32
        )

    def compute_match(self, fits: Array) -> tuple[Array, Array]:
        """Return the (n_clusters, n_candidates) match and coverage, given each item's `fits`.

        `fits` is (n_items, n_candidates). A match is the members' smoothed mean fit, times the
        square root of the cluster's chance-adjusted fraction of the total fit.
        """
        members = self.members
        fit_sums, sizes = members @ fits, members.sum(axis=1, keepdims=True)
        exclusivity = adjust_for_chance(
            fit_sums / (self.in_scope @ fits + 1e-9), sizes / self.in_scope.sum()
        )
        return fit_sums / (sizes + _PSEUDOCOUNT) * np.sqrt(exclusivity), members @ (
            fits > 0
        ) / sizes


def adjust_for_chance(fraction: Array, expected: Array) -> Array:
    """Rescale `fraction` elementwise, so that about `expected` or less is 0, and 1 stays 1."""
    expected = _MAX_EXPECTED_FRACTION * expected
    return np.asarray(np.maximum(fraction - expected, 0) / (1 - expected))
