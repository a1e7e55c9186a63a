"""Assignment of pages to clusters, where a cluster named after a section excludes other pages."""

from collections.abc import Sequence

import numpy as np

from clustering.sampling import Landmarks, Neighbors, Prediction
from indexer.index.columns import hash_part_path
from indexer.util.arrays import Array

#: Whether a page is in the section that labels a cluster. NO_SECTION marks a cluster whose label is
#: not a section.
INSIDE, OUTSIDE, NO_SECTION = 1, -1, 0
# Added to a squared distance, which is otherwise at most about 1.
_EXCLUSION_PENALTY = 10


def compute_section_containment(
    section_paths: Sequence[tuple[str, ...]], section_keys: Array
) -> Array:
    """Return an (n_clusters, n_pages) matrix of INSIDE, OUTSIDE and NO_SECTION.

    `section_paths` has each cluster's section, or (). `section_keys` is (n_pages, max_depth): the
    key of each page's section at each depth.
    """
    containment = np.full((len(section_paths), len(section_keys)), NO_SECTION, np.int8)
    for row, path in zip(containment, section_paths, strict=True):
        if 0 < len(path) <= section_keys.shape[1]:
            row[:] = np.where(
                section_keys[:, len(path) - 1] == hash_part_path(path), INSIDE, OUTSIDE
            )
    return containment


def predict_clusters(landmarks: Landmarks, neighbors: Neighbors, containment: Array) -> Prediction:
    """Assign each page to the nearest cluster for which `containment` is not OUTSIDE.

    `containment` is (n_clusters, n_pages). A page that every cluster excludes still gets a cluster
    id, with a membership of 0.
    """
    squared_distances = landmarks.compute_squared_distances(neighbors)
    prediction = Prediction.from_distances(
        squared_distances + _EXCLUSION_PENALTY * (containment == OUTSIDE), landmarks.scales
    )
    # Excluding the nearest cluster must not raise the membership in another one.
    assigned_distances = squared_distances[
        prediction.cluster_ids, np.arange(squared_distances.shape[1])
    ]
    confidence = np.square(squared_distances.min(axis=0) / assigned_distances)
    memberships = (
        Prediction.from_distances(squared_distances, landmarks.scales).memberships * confidence
    )
    return prediction._replace(memberships=memberships * (containment != OUTSIDE).any(axis=0))
