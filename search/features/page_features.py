"""Similarities between indexed pages, within a sample or between a sample and other pages."""

from dataclasses import dataclass

from clustering.sampling import Neighbors, map_batches
from indexer.index.reader import Index
from indexer.util.arrays import Array
from search.features.similarity import (
    LINK_WEIGHT,
    OUTLINE_WEIGHT,
    Similarity,
    blend_embeddings,
    compute_embedding_similarity,
    compute_squared_cosines,
    normalize_embeddings,
)
from search.features.term_weights import TermWeights


@dataclass(frozen=True)
class PageFeatures:
    """Reads pages' features from `index`, without the components that they share with a query.

    query_terms: the term ids to ignore.
    has_embeddings: whether to use embeddings as well as terms.
    query_vector: the query's (n_dimensions,) embedding, which is projected out.
    """

    index: Index
    query_terms: Array
    has_embeddings: bool = False
    query_vector: Array | None = None

    def compare_pages(self, pages: Array) -> tuple[TermWeights, Similarity]:
        """Return the term weights of `pages`, and their (n_pages, n_pages) similarities."""
        weights = TermWeights.from_pages(self.index, pages, self.query_terms)
        embedding_similarities = None
        if self.has_embeddings:
            embedding_similarities = compute_embedding_similarity(
                self.index.embeddings[pages], self.query_vector
            )
        return weights, Similarity(weights.compute_cosines(), embedding_similarities)

    def find_neighbors(self, pages: Array, sample: Array) -> Neighbors:
        """Return the nearest neighbors in `sample` of each of `pages`; both hold page numbers.

        The similarity combines content, inbound links and sections.
        """
        sample_matrices = self._build_matrices(sample)

        def process_batch(batch: slice) -> Neighbors:
            by_content, by_links, by_outline = map(
                TermWeights.compute_cross_cosines,
                sample_matrices,
                self._build_matrices(pages[batch]),
                strict=True,
            )
            if self.has_embeddings:
                vectors = self._get_embeddings(pages[batch]), self._get_embeddings(sample)
                by_content = blend_embeddings(by_content, compute_squared_cosines(*vectors))
            return Neighbors.from_similarities(
                by_content + LINK_WEIGHT * by_links + OUTLINE_WEIGHT * by_outline
            )

        return map_batches(process_batch, len(pages), len(sample))

    def _build_matrices(self, pages: Array) -> tuple[TermWeights, ...]:
        """Return three sparse matrices for `pages`: terms, inbound links and sections."""
        site_metadata = self.index.placements
        return (
            TermWeights.from_pages(self.index, pages, self.query_terms),
            TermWeights.from_keys(site_metadata.linked_from[pages]),
            TermWeights.from_keys(site_metadata.parts[pages]),
        )

    def _get_embeddings(self, pages: Array) -> Array:
        """Return the (n_pages, n_dimensions) unit embeddings, with the query projected out."""
        return normalize_embeddings(self.index.embeddings[pages], self.query_vector)
