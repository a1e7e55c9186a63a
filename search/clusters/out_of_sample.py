"""Assignment of the results beyond the clustered top results to the existing clusters."""

from dataclasses import dataclass, replace
from itertools import filterfalse

import numpy as np

from clustering.labeling.choose import Label
from clustering.sampling import Neighbors
from indexer.util.arrays import Array, compute_membership_mask
from search.clusters.assignment import OUTSIDE, compute_section_containment, predict_clusters
from search.clusters.level import Clustering
from search.query.parser import split_lowercase_words
from search.ranking.matches import Matcher

# From this membership on, one matching keyword is enough instead of two.
_SINGLE_KEYWORD_MEMBERSHIP = 0.6


@dataclass(frozen=True)
class OutOfSampleResults:
    """Results that were not clustered.

    positions: (n_results,) positions in the ranking.
    pages: (n_results,) page numbers in the index.
    neighbors: each result's nearest neighbors among the clustered results.
    """

    matcher: Matcher
    query_terms: Array
    positions: Array
    pages: Array
    neighbors: Neighbors

    def select_rows(self, selection: Array) -> OutOfSampleResults:
        """Return the results in `selection`, an index array or a mask."""
        positions, pages = self.positions[selection], self.pages[selection]
        return replace(
            self,
            positions=positions,
            pages=pages,
            neighbors=self.neighbors.select_rows(selection),
        )

    def assign_to_clusters(self, level: Clustering) -> tuple[Array, Array]:
        """Return each result's cluster id in `level` (or -1) and its membership, as (n_results,).

        A result joins its nearest cluster only if it also matches that cluster's label.
        """
        if not level.labels:
            return np.full(len(self.pages), -1), np.zeros(len(self.pages))
        site_metadata = self.matcher.index.placements
        containment = compute_section_containment(
            [label.section_path for label in level.labels], site_metadata.parts[self.pages]
        )
        prediction = predict_clusters(
            level.landmarks, self.neighbors.restrict_sample(level.members), containment
        )
        is_accepted = ~prediction.is_outlier
        for cluster_id, label in enumerate(level.labels):
            (candidates,) = (prediction.cluster_ids == cluster_id).nonzero()
            if label.section_path:
                is_accepted[candidates] = containment[cluster_id, candidates] != OUTSIDE
            elif len(candidates := candidates[is_accepted[candidates]]):
                is_accepted[candidates] = self._matches_label(
                    label, self.pages[candidates], prediction.memberships[candidates]
                )
        is_accepted &= site_metadata.is_part[self.pages] | ~site_metadata.is_listing[self.pages]
        return np.where(is_accepted, prediction.cluster_ids, -1), prediction.memberships

    def _matches_label(self, label: Label, pages: Array, memberships: Array) -> Array:
        """Return an (n_pages,) mask of the `pages` whose term vectors match `label`.

        A page matches if it has all of the label's words or two of its keywords. One keyword is
        enough if the page's entry in `memberships` is high.
        """
        page_terms = self.matcher.index.term_vectors.terms[pages]

        def match_words(text: str) -> Array:
            """Return (n_words, n_pages): which pages have each non-query content word of `text`."""
            words = filterfalse(self.matcher.is_stop_word, split_lowercase_words(text))
            term_sets = (self.matcher.match_word(word).terms for word in words)
            non_query_terms = (
                terms
                for terms in term_sets
                if not compute_membership_mask(self.query_terms, terms).any()
            )
            return np.reshape(
                [
                    compute_membership_mask(page_terms, terms).any(axis=1)
                    for terms in non_query_terms
                ],
                (-1, len(page_terms)),
            )

        keyword_counts = match_words(" ".join(label.get_keywords())).sum(axis=0)
        return np.asarray(
            match_words(label.text).all(axis=0)
            | (keyword_counts >= np.where(memberships < _SINGLE_KEYWORD_MEMBERSHIP, 2, 1))
        )
