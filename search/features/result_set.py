"""A set of results, with all the features that clustering reads."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from indexer.util.arrays import Array
from search.features.excerpts import Excerpts
from search.features.labeler import ClusterLabeler
from search.features.similarity import Similarity, compute_site_similarity
from search.features.structure import SiteStructure
from search.features.term_weights import TermWeights


@dataclass(frozen=True)
class ResultSet:
    """The features of n_results results, in ranking order.

    Only indexed pages have a `structure`. Their `weights` do not boost titles, so the site
    similarity adds those.
    """

    weights: TermWeights
    excerpts: Excerpts
    by_content: Similarity
    structure: SiteStructure | None = None

    def __len__(self) -> int:
        return len(self.excerpts)

    @property
    def has_embeddings(self) -> bool:
        return self.by_content.by_embeddings is not None

    @property
    def is_clusterable(self) -> Array:
        """An (n_results,) mask that excludes listings, unless they head a section.

        A listing has no subject of its own, only those of the pages that it lists.
        """
        if self.structure is None:
            return np.ones(len(self), bool)
        return np.asarray(self.structure.is_section | ~self.structure.is_listing)

    def drop_embeddings(self) -> ResultSet:
        """Return a copy whose similarity ignores embeddings."""
        return replace(self, by_content=Similarity(self.by_content.by_terms))

    @cached_property
    def similarity(self) -> Similarity:
        """The similarity of all results, including their site structure if they have one."""
        if self.structure is None:
            return self.by_content
        return replace(
            self.by_content, by_site=compute_site_similarity(self._title_weights, self.structure)
        )

    def compute_similarity(self, members: Array) -> Similarity:
        """Return the similarity of the results at the positions in `members`.

        It is recomputed for that subset, so the terms that most members share are downweighted.
        """
        if len(members) == len(self):
            return self.similarity
        by_site = None
        if self.structure:
            by_site = compute_site_similarity(
                self._title_weights.select_results(members), self.structure.select_results(members)
            )
        by_terms = self.weights.select_results(members).compute_cosines()
        return Similarity(by_terms, self.by_content.slice_embedding_similarity(members), by_site)

    @cached_property
    def labeler(self) -> ClusterLabeler:
        return ClusterLabeler(self.weights, self.excerpts, self.structure)

    @cached_property
    def _title_weights(self) -> TermWeights:
        return TermWeights.from_titles(self.excerpts)
