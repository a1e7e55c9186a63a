"""Clustering and labeling of one level of the cluster tree."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from clustering.algorithms.registry import Method
from clustering.assignment import Assignment, assign_clusters
from clustering.distances import compute_relatedness
from clustering.labeling.candidates import LabelThreshold
from clustering.labeling.choose import Label, LabelCandidates
from clustering.partition import Partition
from clustering.sampling import Landmarks
from indexer.util.arrays import Array
from search.features.result_set import ResultSet

_MIN_UNLABELED_SPLIT_SIZE = 6
# A cluster with at least this separation and size is a distinct sense of the query.
_MIN_SENSE_SEPARATION = 0.7
_MIN_SENSE_SIZE = 4
# Above these fractions of unlabeled results, at the top level and below it, the label threshold
# is relaxed.
_MAX_UNLABELED_FRACTION = 1 / 3
_MAX_NESTED_UNLABELED_FRACTION = 1 / 2
# Relatedness is unreliable for fewer results than this.
_MIN_RELATEDNESS_SIZE = 10
# Above this relatedness, the results share one subject and have no distinct senses.
_SINGLE_SUBJECT_RELATEDNESS = 0.02


@dataclass(frozen=True)
class Clustering:
    """One level of labeled clusters over n_members results.

    members: (n_members,) positions of the results.
    primary: (n_members,) id of each result's primary cluster, or -1.
    memberships: (n_clusters, n_members), 0 where a result is not listed.
    distances: (n_members, n_members) matrix that was clustered.
    partition: the algorithm's raw output, or None if there were no results.
    labels: each cluster's label.
    typical: the position of each cluster's medoid.
    """

    members: Array
    primary: Array
    memberships: Array
    distances: Array
    partition: Partition | None = None
    labels: Sequence[Label] = ()
    typical: Sequence[int] = ()

    @cached_property
    def landmarks(self) -> Landmarks:
        """The model that assigns out-of-sample results to these clusters."""
        is_primary = np.arange(len(self.labels))[:, None] == self.primary
        return Landmarks.from_memberships(self.distances, self.memberships * is_primary)


@dataclass(frozen=True)
class ClusterTree:
    """One level of clusters. `children` maps the id of each split cluster to its subtree."""

    clustering: Clustering
    children: dict[int, ClusterTree] = field(default_factory=dict)


class LevelClusterer:
    """Clusters the results at the positions in `members`, without reusing `used_labels`.

    `used_labels` is empty at the top level only.
    """

    def __init__(
        self, results: ResultSet, method: Method, members: Array, used_labels: Sequence[Label] = ()
    ) -> None:
        self._results = results
        self._method = method
        self._members = members
        self._used_labels = used_labels
        self._distances = results.compute_similarity(members).distances
        # Cached by assignment, because a lower threshold reuses the same candidates.
        self._candidate_cache: dict[bytes, list[LabelCandidates]] = {}
        self._is_clusterable = results.is_clusterable[members]
        is_one_subject = (
            len(members) >= _MIN_RELATEDNESS_SIZE
            and compute_relatedness(self._distances) > _SINGLE_SUBJECT_RELATEDNESS
        )
        self._threshold = (
            LabelThreshold.STRICT if used_labels or is_one_subject else LabelThreshold.ANY
        )

    def build_clustering(self) -> Clustering:
        """Run the algorithm, label its clusters, and return them in display order.

        While some cluster has no label, up to three fallback passes regroup and relabel the
        results.
        """
        partition = self._method.fit_partition(self._distances)
        assignment = self._limit_clusters(
            assign_clusters(partition, self._distances, not self._used_labels, self._is_clusterable)
        )
        labels = self._label_clusters(assignment)
        for regroup in (self._split_unlabeled, self._relax_threshold, self._group_unlabeled):
            if None in labels and (regrouped := regroup(assignment, labels)):
                assignment = self._limit_clusters(regrouped)
                labels = self._label_clusters(assignment)

        # Merge the clusters that have the same label, and move unlabeled ones to Other.
        unique_labels = list(dict.fromkeys(filter(None, labels)))
        assignment = assignment.merge_clusters(
            [unique_labels.index(label) if label else -1 for label in labels]
        )
        if self._threshold > LabelThreshold.ANY:
            # An outlier whose section or title matches a cluster's label joins that cluster.
            assignment = assignment.reassign_outliers(
                [(label.fits[self._members] == 1) & self._is_clusterable for label in unique_labels]
            )
        order = assignment.rank_clusters(self._distances)
        assignment = assignment.select_clusters(order)
        return Clustering(
            self._members,
            assignment.primary,
            assignment.memberships,
            self._distances,
            partition,
            [unique_labels[cluster_id] for cluster_id in order],
            self._members[assignment.find_medoids(self._distances)].tolist(),
        )

    def _limit_clusters(self, assignment: Assignment) -> Assignment:
        """Keep only the MAX_CLUSTERS highest-ranked clusters, in their current order."""
        return assignment.select_clusters(sorted(assignment.rank_clusters(self._distances)))

    def _label_clusters(self, assignment: Assignment) -> list[Label | None]:
        """Return each cluster's label, or None if no candidate meets its threshold."""
        # A distinct sense keeps its cluster even if its label is weak.
        is_sense = assignment.compute_separation(self._distances) >= _MIN_SENSE_SEPARATION
        is_sense &= assignment.is_primary.sum(axis=1) >= _MIN_SENSE_SIZE
        thresholds = np.where(
            is_sense,
            LabelThreshold.LENIENT if self._used_labels else LabelThreshold.ANY,
            self._threshold,
        )
        labeler = self._results.labeler
        if (key := assignment.primary.tobytes()) not in self._candidate_cache:
            self._candidate_cache[key] = labeler.find_candidates(self._members, assignment.primary)
        return labeler.label_clusters(self._candidate_cache[key], self._used_labels, thresholds)

    def _split_unlabeled(
        self, assignment: Assignment, labels: list[Label | None]
    ) -> Assignment | None:
        """Recluster each unlabeled cluster that is large enough. Return None if there is none."""
        splits = {}
        for cluster_id, label in enumerate(labels):
            members = self._members[assignment.is_primary[cluster_id]]
            if not label and _MIN_UNLABELED_SPLIT_SIZE <= len(members) < len(self._members):
                distances = self._results.compute_similarity(members).distances
                splits[cluster_id] = assign_clusters(
                    self._method.fit_partition(distances), distances
                ).is_primary
        return assignment.split_clusters(splits) if splits else None

    def _relax_threshold(
        self, assignment: Assignment, labels: list[Label | None]
    ) -> Assignment | None:
        """Relax a STRICT threshold to LENIENT if too many results are unlabeled.

        A weaker but accurate label is more useful than a very large Other. Return `assignment`
        unchanged so that it is relabeled, or None if the threshold stays.
        """
        labeled = _drop_unlabeled(assignment, labels)
        max_unlabeled = (
            _MAX_NESTED_UNLABELED_FRACTION if self._used_labels else _MAX_UNLABELED_FRACTION
        )
        is_other_large = (labeled.primary < 0).mean() > max_unlabeled
        if self._threshold < LabelThreshold.STRICT or not is_other_large:
            return None
        self._threshold = LabelThreshold.LENIENT
        return assignment

    def _group_unlabeled(
        self, assignment: Assignment, labels: list[Label | None]
    ) -> Assignment | None:
        """Regroup unlabeled results by a shared section or title phrase, however dissimilar.

        Return None if no such group exists.
        """
        labeled = _drop_unlabeled(assignment, labels)
        groups = self._results.labeler.group_by_label(
            self._members, (labeled.primary < 0) & self._is_clusterable
        )
        return labeled.add_clusters(groups) if len(groups) else None


def _drop_unlabeled(assignment: Assignment, labels: list[Label | None]) -> Assignment:
    """Return `assignment` without the clusters whose entry in `labels` is None."""
    return assignment.select_clusters(
        [cluster_id for cluster_id, label in enumerate(labels) if label]
    )
