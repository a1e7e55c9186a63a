"""The split of one topic into subtopics. It is stored, so that new pages can be assigned."""

import msgspec
import numpy as np

from clustering.sampling import Landmarks
from indexer.util.arrays import Array, find_indices
from search.clusters.assignment import INSIDE, compute_section_containment, predict_clusters
from search.features.page_features import PageFeatures

type Path = tuple[str, ...]


class Subtopic(msgspec.Struct):
    """A node of the stored topic tree.

    part: the path of the site section that it is named after, or ().
    below: its own split, or None for a leaf.
    first_leaf, end_leaf: the half-open range of the leaf numbers of its pages.
    """

    label: str
    keywords: list[str] = []
    part: Path = ()
    below: TopicSplit | None = None
    first_leaf: int = 0
    end_leaf: int = 0


class StoredSample(msgspec.Struct):
    """Serialized `Landmarks`, identified by page keys, which are stable across full builds.

    keys: (n_sampled,) int64 page keys.
    squared: (n_clusters, n_sampled) float32 squared distances to the centers.
    scales: each cluster's sigma.
    min_similarity: a page joins a cluster only if it is more similar than this to a sampled page.
    """

    keys: bytes
    squared: bytes
    scales: list[float]
    min_similarity: float

    @classmethod
    def from_landmarks(
        cls, keys: Array, landmarks: Landmarks, min_similarity: float
    ) -> StoredSample:
        """Serialize `landmarks`, whose sampled pages have the (n_sampled,) `keys`."""
        scales = landmarks.scales.ravel().tolist()
        return cls(keys.tobytes(), landmarks.squared_distances.tobytes(), scales, min_similarity)

    def load_landmarks(self, keys: Array, live: Array) -> tuple[Array, Landmarks]:
        """Return the page numbers of the sampled pages that are still live, and their landmarks.

        `keys` and the mask `live` are (n_pages,), over the current index.
        """
        sample_keys = np.frombuffer(self.keys, np.int64)
        order = np.argsort(sample_keys)
        indices = find_indices(sample_keys[order], keys)
        (pages,) = (live & (indices < len(sample_keys))).nonzero()
        squared_distances = np.frombuffer(self.squared, np.float32).reshape(len(self.scales), -1)
        return pages, Landmarks(
            squared_distances[:, order[indices[pages]]], np.array(self.scales)[:, None]
        )


class TopicSplit(msgspec.Struct):
    """The subtopics of one topic.

    parts: subtopics that are site sections, each of which takes all pages in it.
    clusters: subtopics found by clustering, to which `sample` assigns the other pages.
    rest: the remainder topic, for the pages that match neither.
    """

    parts: list[Subtopic] = []
    clusters: list[Subtopic] = []
    sample: StoredSample | None = None
    rest: Subtopic = msgspec.field(default_factory=lambda: Subtopic(""))

    @property
    def subtopics(self) -> list[Subtopic]:
        return self.parts + self.clusters

    def assign_pages(self, features: PageFeatures, pages: Array) -> Array:
        """Return the (n_pages,) index in `subtopics` of each page, or len(subtopics) for `rest`."""
        index = features.index
        section_keys = index.placements.parts[pages]
        subtopic_indices = np.full(len(pages), len(self.subtopics))
        section_indices, page_indices = (
            compute_section_containment([subtopic.part for subtopic in self.parts], section_keys)
            == INSIDE
        ).nonzero()
        subtopic_indices[page_indices] = section_indices
        (unassigned,) = (subtopic_indices == len(self.subtopics)).nonzero()
        if not (self.sample and len(unassigned)):
            return subtopic_indices
        sampled, landmarks = self.sample.load_landmarks(index.pages.keys, index.live)
        if len(sampled):
            neighbors = features.find_neighbors(pages[unassigned], sampled)
            containment = compute_section_containment(
                [subtopic.part for subtopic in self.clusters], section_keys[unassigned]
            )
            prediction = predict_clusters(landmarks, neighbors, containment)
            max_similarity = neighbors.compute_max_similarity(sampled, pages[unassigned])
            is_accepted = (prediction.memberships > 0) & (
                max_similarity > self.sample.min_similarity
            )
            is_accepted &= np.array([bool(subtopic.label) for subtopic in self.clusters])[
                prediction.cluster_ids
            ]
            subtopic_indices[unassigned[is_accepted]] = (
                len(self.parts) + prediction.cluster_ids[is_accepted]
            )
        return subtopic_indices
