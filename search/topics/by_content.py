"""Topics found by clustering a stratified sample of pages into a few labeled clusters."""

from collections.abc import Sequence
from itertools import compress
from math import sqrt

import numpy as np

from clustering.algorithms.registry import Method
from clustering.assignment import Assignment, assign_clusters
from clustering.labeling.choose import Label
from clustering.sampling import Landmarks, draw_stratified_sample
from indexer.util.arrays import Array
from search.features.excerpts import Excerpts
from search.features.page_features import PageFeatures
from search.features.result_set import ResultSet
from search.features.structure import SiteStructure
from search.topics.division import StoredSample, Subtopic

_MAX_CLUSTERS = 12
_PAGES_PER_CLUSTER = 12
# A cluster is dropped if it has less than this fraction of the sample, or this many pages.
_MIN_CLUSTER_FRACTION = 0.02
_MIN_CLUSTER_SIZE = 3
# Merging continues until the clusters that are kept have this fraction of the clustered pages.
_MIN_KEPT_FRACTION = 0.7
# Most labels that score less are words that the members share by chance.
_MIN_LABEL_SCORE = 0.1
# No word matches all members of a larger cluster, so its minimum label score is reduced.
_BROAD_CLUSTER_SIZE = 20
# A page joins no cluster if its nearest-neighbor similarity is below this fraction of the median.
_MIN_SIMILARITY_RATIO = 0.35
# A split is rejected if less than this fraction of the sample is in labeled clusters.
_MIN_LABELED_FRACTION = 0.5


def find_cluster_topics(
    features: PageFeatures,
    method: Method,
    pages: Array,
    sample_size: int,
    used_labels: Sequence[str],
) -> tuple[list[Subtopic], StoredSample | None]:
    """Cluster a sample of `pages`, and return the subtopics and the model that assigns to them.

    No label repeats one of `used_labels`, and a cluster without a good label gets an empty one.
    Return ([], None) if fewer than two clusters, or too few pages, have a label.
    """
    index = features.index
    pages = pages[
        draw_stratified_sample(index.facets["site"][pages], index.pages.keys[pages], sample_size)
    ]
    # Sort by key, so that the clusters do not depend on the indexing order.
    pages = pages[np.argsort(index.pages.keys[pages])]
    no_passages = np.zeros(len(pages), int), np.zeros(len(pages), int)
    excerpts = Excerpts.from_pages(index, pages, no_passages, features.query_terms)
    weights, similarity = features.compare_pages(pages)
    results = ResultSet(weights, excerpts, similarity, SiteStructure.from_pages(index, pages))
    distances = results.similarity.distances

    assignment = _merge_nearest_clusters(
        assign_clusters(method.fit_partition(distances), distances, detect_outliers=False),
        distances,
    )
    if len(assignment.is_primary) < 2:
        return [], None
    neighbors = features.find_neighbors(pages, pages)
    landmarks = _build_landmarks(assignment, distances)
    # Label with the members of dropped clusters included, because they will be assigned too.
    cluster_ids = np.where(
        assignment.primary < 0,
        landmarks.compute_squared_distances(neighbors).argmin(axis=0),
        assignment.primary,
    )
    labels = results.labeler.label_topics(cluster_ids, used_labels)
    unique_labels = list(dict.fromkeys(labels))
    merged_ids = [unique_labels.index(label) for label in labels]
    sizes = np.bincount(np.take(merged_ids, cluster_ids)).tolist()
    # If no label is in use yet, as at the top level, even a low-scoring label is better than none.
    accepted_labels = [
        label if label and (not used_labels or _has_min_score(label, size)) else None
        for label, size in zip(unique_labels, sizes, strict=True)
    ]
    labeled_sizes = list(compress(sizes, accepted_labels))
    if len(labeled_sizes) < 2 or sum(labeled_sizes) < _MIN_LABELED_FRACTION * len(pages):
        return [], None
    subtopics = [
        Subtopic(label.text, label.get_keywords(), label.section_path) if label else Subtopic("")
        for label in accepted_labels
    ]
    min_similarity = _MIN_SIMILARITY_RATIO * float(
        np.median(neighbors.compute_max_similarity(pages, pages))
    )
    return subtopics, StoredSample.from_landmarks(
        index.pages.keys[pages],
        _build_landmarks(assignment.merge_clusters(merged_ids), distances),
        min_similarity,
    )


def _has_min_score(label: Label, size: int) -> bool:
    """Return whether `label` scores high enough for a cluster of `size` members."""
    return label.score >= _MIN_LABEL_SCORE * sqrt(min(_BROAD_CLUSTER_SIZE / size, 1))


def _build_landmarks(assignment: Assignment, distances: Array) -> Landmarks:
    """Fit landmarks to the primary members of each cluster."""
    return Landmarks.from_memberships(distances, assignment.raw_memberships * assignment.is_primary)


def _merge_nearest_clusters(assignment: Assignment, distances: Array) -> Assignment:
    """Merge clusters by average linkage until few remain, and drop those that stay too small.

    `distances` is (n_sampled, n_sampled).
    """
    min_size = max(_MIN_CLUSTER_FRACTION * len(distances), _MIN_CLUSTER_SIZE)
    max_clusters = np.clip(len(distances) // _PAGES_PER_CLUSTER, _MAX_CLUSTERS // 2, _MAX_CLUSTERS)
    while len(sizes := assignment.is_primary.sum(axis=1)) > 1:
        is_kept = sizes >= min_size
        if (
            is_kept.sum() <= max_clusters
            and sizes[is_kept].sum() >= _MIN_KEPT_FRACTION * sizes.sum()
        ):
            return assignment.select_clusters(is_kept)
        first, second = sorted(
            divmod(int(assignment.compute_linkage_distances(distances).argmin()), len(sizes))
        )
        cluster_ids = np.arange(len(sizes))
        assignment = assignment.merge_clusters(
            np.where(cluster_ids == second, first, cluster_ids - (cluster_ids > second)).tolist()
        )
    return assignment
