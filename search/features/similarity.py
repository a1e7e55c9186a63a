"""The similarity matrix of the results, from which the algorithms' distances are computed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clustering.distances import blend_direct_distances, compute_walk_distances, normalize_distances
from indexer.util.arrays import Array
from search.features.structure import SiteStructure
from search.features.term_weights import TermWeights

# The weights of the site features, relative to a weight of 1 for the cosine of the terms.
_TITLE_WEIGHT = 0.2
LINK_WEIGHT = 0.3
OUTLINE_WEIGHT = 0.2
_LIST_WEIGHT = 0.15
_EMBEDDING_WEIGHT = 0.35
_EMBEDDING_EDGE_WEIGHT = 0.1


@dataclass(frozen=True)
class Similarity:
    """The components of the similarity, each a non-negative (n_results, n_results) matrix.

    by_terms: the cosines of the term weights.
    by_embeddings: the squared cosines of the embeddings, in semantic mode only.
    by_site: the weighted similarities of titles, links, outline and lists, for indexed pages only.
    """

    by_terms: Array
    by_embeddings: Array | None = None
    by_site: Array | None = None

    def select_results(self, positions: Array) -> Similarity:
        """Return the term and embedding similarities among `positions`, without `by_site`."""
        return Similarity(
            self.by_terms[positions][:, positions], self.slice_embedding_similarity(positions)
        )

    def slice_embedding_similarity(self, positions: Array) -> Array | None:
        """Return the rows and columns of `by_embeddings` at `positions`, or None if it is None."""
        return None if self.by_embeddings is None else self.by_embeddings[positions][:, positions]

    @cached_property
    def by_content(self) -> Array:
        """The (n_results, n_results) blend of the term and embedding similarities."""
        return (
            self.by_terms
            if self.by_embeddings is None
            else blend_embeddings(self.by_terms, self.by_embeddings)
        )

    @cached_property
    def distances(self) -> Array:
        """The (n_results, n_results) distances in [0, 1] that the algorithms cluster.

        Embedding similarities are on a different scale, so they get a separate random walk.
        """
        graph = self.by_terms if self.by_site is None else self.by_terms + self.by_site
        if self.by_embeddings is None:
            return blend_direct_distances(compute_walk_distances(graph), graph)
        # Weak embedding edges connect the results that share no term with any other.
        walk_based = compute_walk_distances(graph + _EMBEDDING_EDGE_WEIGHT * self.by_embeddings)
        return blend_direct_distances(
            normalize_distances(
                blend_embeddings(walk_based, compute_walk_distances(self.by_embeddings))
            ),
            graph,
        )


def compute_site_similarity(titles: TermWeights, structure: SiteStructure) -> Array:
    """Return the (n_results, n_results) weighted sum of the site features' similarities."""
    similarity = _TITLE_WEIGHT * titles.compute_cosines()
    if structure.sections:
        similarity += (
            LINK_WEIGHT * structure.compute_link_similarity()
            + OUTLINE_WEIGHT * structure.compute_outline_similarity()
        )
    if structure.lists:
        similarity += _LIST_WEIGHT * structure.compute_list_similarity()
    return similarity


def normalize_embeddings(vectors: Array, query_vector: Array | None) -> Array:
    """Project the unit `query_vector` out of (n_results, n_dimensions) `vectors`, and normalize."""
    if query_vector is not None:
        vectors = vectors - np.outer(vectors @ query_vector, query_vector)
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6))


def compute_embedding_similarity(vectors: Array, query_vector: Array | None) -> Array:
    """Return the (n_results, n_results) similarities of (n_results, n_dimensions) `vectors`.

    The direction of `query_vector` is ignored.
    """
    vectors = normalize_embeddings(vectors, query_vector)
    return compute_squared_cosines(vectors, vectors)


def compute_squared_cosines(first: Array, second: Array) -> Array:
    """Return the (n_first, n_second) squared cosines of unit row vectors, or 0 where negative."""
    # Even unrelated texts have a positive cosine. Squaring suppresses those low values.
    return np.asarray(np.clip(first @ second.T, 0, 1) ** 2)


def blend_embeddings(by_terms: Array, by_embeddings: Array) -> Array:
    """Return the weighted mean of a term-based and an embedding-based matrix of equal shape."""
    return np.asarray((1 - _EMBEDDING_WEIGHT) * by_terms + _EMBEDDING_WEIGHT * by_embeddings)
