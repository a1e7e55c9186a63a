"""Conversion of a fuzzy partition to the clusters that are displayed, and the outliers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clustering.partition import Array, Partition

# Users do not read more clusters than this. The members of the others become outliers.
MAX_CLUSTERS = 100
MIN_SECONDARY_MEMBERSHIP = 0.25
# An outlier has a robust weight below OUTLIER_WEIGHT, and either a mean distance to its cluster
# above _OUTLIER_DISTANCE or a membership below MIN_CONFIDENT_MEMBERSHIP.
OUTLIER_WEIGHT = 0.1
_OUTLIER_DISTANCE = 0.7
MIN_CONFIDENT_MEMBERSHIP = 0.5


@dataclass(frozen=True)
class Assignment:
    """An assignment of items to clusters, in which an outlier has no primary cluster.

    is_primary: (n_clusters, n_items) mask of each item's primary cluster.
    raw_memberships: (n_clusters, n_items) fuzzy memberships, before any threshold.
    """

    is_primary: Array
    raw_memberships: Array

    @cached_property
    def primary(self) -> Array:
        """The (n_items,) id of each item's primary cluster, or -1 for an outlier."""
        return np.asarray(np.arange(1, len(self.is_primary) + 1) @ self.is_primary - 1)

    @cached_property
    def memberships(self) -> Array:
        """The (n_clusters, n_items) memberships in primary and secondary clusters, and else 0.

        An item's membership is highest in its primary cluster.
        """
        primary_memberships = (self.raw_memberships * self.is_primary).sum(axis=0)
        is_secondary = (self.raw_memberships >= MIN_SECONDARY_MEMBERSHIP) & (
            self.raw_memberships < primary_memberships
        )
        return np.asarray(self.raw_memberships * (self.is_primary | is_secondary))

    def select_clusters(self, selection: Sequence[int] | Array) -> Assignment:
        """Keep the clusters in `selection` (ids or a mask). The others' members become outliers."""
        return Assignment(self.is_primary[selection], self.raw_memberships[selection])

    def merge_clusters(self, new_ids: Sequence[int]) -> Assignment:
        """Renumber cluster i to `new_ids[i]`, merging equal ids and dropping clusters with -1."""
        mapping = np.arange(max(new_ids, default=-1) + 1)[:, None] == np.array(new_ids, int)
        return Assignment(mapping @ self.is_primary, np.minimum(mapping @ self.raw_memberships, 1))

    def add_clusters(self, member_masks: Array) -> Assignment:
        """Append a cluster for each row of `member_masks`, an (n_new, n_items) mask of outliers."""
        raw_memberships = np.vstack(
            [
                self.raw_memberships * ~member_masks.any(axis=0),
                member_masks * MIN_CONFIDENT_MEMBERSHIP,
            ]
        )
        return Assignment(np.vstack([self.is_primary, member_masks]), raw_memberships)

    def reassign_outliers(self, eligible_masks: Sequence[Array]) -> Assignment:
        """Move each outlier to the eligible cluster in which its membership is highest, if any.

        `eligible_masks` has one (n_items,) mask for each cluster.
        """
        scores = (
            np.reshape(eligible_masks, self.raw_memberships.shape)
            * (self.primary < 0)
            * (1 + self.raw_memberships)
        )
        if not scores.any():
            return self
        is_reassigned = (np.arange(len(scores))[:, None] == scores.argmax(axis=0)) & (scores > 0)
        raw_memberships = np.where(
            is_reassigned,
            np.maximum(self.raw_memberships, MIN_SECONDARY_MEMBERSHIP),
            self.raw_memberships,
        )
        return Assignment(self.is_primary | is_reassigned, raw_memberships)

    def split_clusters(self, splits: Mapping[int, Array]) -> Assignment:
        """Replace each cluster whose id is a key of `splits` by its subclusters.

        Each value is an (n_subclusters, n_members) mask over that cluster's primary members.
        """
        kept = self.select_clusters([n for n in range(len(self.is_primary)) if n not in splits])
        is_primary, raw_memberships = [kept.is_primary], [kept.raw_memberships]
        for cluster, subcluster_masks in splits.items():
            rows = np.zeros((len(subcluster_masks), self.is_primary.shape[1]), bool)
            rows[:, self.is_primary[cluster]] = subcluster_masks
            is_primary.append(rows)
            raw_memberships.append(rows * self.raw_memberships[cluster])
        return Assignment(np.vstack(is_primary), np.vstack(raw_memberships))

    def rank_clusters(self, distances: Array) -> list[int]:
        """Return at most MAX_CLUSTERS cluster ids, with large and compact clusters first."""
        scores = self._compute_centrality(distances).sum(axis=1).round(4)
        return list(np.argsort(-scores, kind="stable")[:MAX_CLUSTERS].tolist())

    def find_medoids(self, distances: Array) -> Array:
        """Return the (n_clusters,) item index of each cluster's most central member."""
        return np.asarray((self._compute_centrality(distances) + self.is_primary).argmax(axis=1))

    def compute_separation(self, distances: Array) -> Array:
        """Return the (n_clusters,) mean distance to the nearest other cluster, or 0 if none."""
        between = self.compute_linkage_distances(distances)
        return np.asarray(between.min(axis=1, initial=1) * (len(between) > 1))

    def compute_linkage_distances(self, distances: Array) -> Array:
        """Return the (n_clusters, n_clusters) mean distances, with infinity on the diagonal."""
        coefficients = self.is_primary / self.is_primary.sum(axis=1, keepdims=True)
        between = coefficients @ distances @ coefficients.T
        np.fill_diagonal(between, np.inf)
        return np.asarray(between)

    def _compute_centrality(self, distances: Array) -> Array:
        """Return (n_clusters, n_items): 1 minus a member's mean distance to the others, else 0."""
        return np.asarray(
            self.is_primary * (1 - _compute_mean_distances(self.is_primary, distances))
        )


def assign_clusters(
    partition: Partition,
    distances: Array,
    detect_outliers: bool = True,
    is_eligible: Array | bool = True,
) -> Assignment:
    """Assign each item to the cluster of `partition` in which its membership is highest.

    Items outside the (n_items,) mask `is_eligible` and the members of singleton clusters become
    outliers. With `detect_outliers`, so do items that meet the criteria at OUTLIER_WEIGHT.
    `distances` is (n_items, n_items).
    """
    is_primary = np.arange(len(partition.memberships))[:, None] == partition.get_cluster_ids()
    is_primary &= is_eligible
    if detect_outliers:
        is_uncertain = _compute_mean_distances(is_primary, distances) > _OUTLIER_DISTANCE
        is_uncertain |= partition.memberships < MIN_CONFIDENT_MEMBERSHIP
        is_primary &= ~(is_uncertain & (partition.weights < OUTLIER_WEIGHT))
    return Assignment(is_primary, partition.memberships).select_clusters(is_primary.sum(axis=1) > 1)


def _compute_mean_distances(is_primary: Array, distances: Array) -> Array:
    """Return the (n_clusters, n_items) mean distance to each cluster's other members."""
    n_other_members = np.maximum(is_primary.sum(axis=1, keepdims=True) - is_primary, 1)
    return np.asarray(
        (is_primary @ distances - is_primary * distances.diagonal()) / n_other_members
    )
