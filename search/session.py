"""One search's results and clusters, from which requests select a cluster or search within."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from indexer.util.arrays import Array
from search.clusters.level import ClusterTree
from search.clusters.nodes import ClusterNode, walk_nodes
from search.clusters.out_of_sample import OutOfSampleResults
from search.hits import Hits, RankedPages, Refinement
from search.query.clauses import QueryError
from search.query.parser import parse_query_string
from search.ranking.dot_product import rank_pages
from search.request import Request
from search.responses import Result


class NoSuchClusterError(QueryError):
    def __init__(self, label: str) -> None:
        super().__init__(f"These results have no cluster named “{label}”. They may have changed.")


@dataclass(frozen=True)
class Selection:
    """The `positions` of the results that are in the `chosen` cluster and match the `refinement`.

    Either is None if the request does not have it.
    """

    positions: Array
    chosen: ClusterNode | None = None
    refinement: Refinement | None = None


@dataclass(frozen=True)
class SearchSession:
    """The outputs of the pipeline stages that have run for one search. The others are None.

    It is immutable, so threads can share a cached session. The `deep_` fields include subclusters.
    """

    hits: Hits
    # The clusters of the clustered results.
    tree: ClusterTree | None = None
    deep_tree: ClusterTree | None = None
    # All reachable results that were not clustered, with their nearest clustered results.
    out_of_sample: OutOfSampleResults | None = None
    # The clusters with all reachable results assigned to them.
    nodes: list[ClusterNode] | None = None
    deep_nodes: list[ClusterNode] | None = None

    @property
    def ranked(self) -> RankedPages:
        """The ranked pages of a search that has matches."""
        assert self.hits.ranked
        return self.hits.ranked

    @property
    def reachable_count(self) -> int:
        """The number of results that paging can reach."""
        return self.ranked.reachable_count

    def get_tree(self, include_subclusters: bool) -> ClusterTree:
        """Return `deep_tree` or `tree`, which must have been built."""
        tree = self.deep_tree if include_subclusters else self.tree
        assert tree is not None
        return tree

    def get_cluster_nodes(self, include_subclusters: bool) -> list[ClusterNode]:
        """Return `deep_nodes` if `include_subclusters`, else `nodes`. They must have been built."""
        nodes = self.deep_nodes if include_subclusters else self.nodes
        assert nodes is not None
        return nodes

    def select_results(self, request: Request) -> Selection:
        """Return the results that are in `request.cluster` and match `request.within`.

        Raise NoSuchClusterError if no cluster or subcluster has that label.
        """
        node = None
        if request.cluster:
            node = find_node([*(self.nodes or ()), *(self.deep_nodes or ())], request.cluster)
            if node is None:
                raise NoSuchClusterError(request.cluster)
        positions = node.positions if node else np.arange(self.ranked.reachable_count)
        if not request.within.strip():
            return Selection(positions, node)
        refinement = _search_within(self.ranked, positions, request)
        return Selection(refinement.positions, node, refinement)

    def build_results(self, selection: Selection, positions: Array) -> list[Result]:
        """Return the results at `positions`, which are a slice of `selection.positions`."""
        return self.ranked.build_results(positions, selection.refinement)


def find_node(nodes: Sequence[ClusterNode], label: str) -> ClusterNode | None:
    """Return the first of `nodes` and their descendants that has `label`, ignoring case."""
    label = label.casefold()
    return next((node for node in walk_nodes(nodes) if node.label.casefold() == label), None)


def _search_within(ranked: RankedPages, positions: Array, request: Request) -> Refinement:
    """Match and score the results at `positions` by the query string `request.within`."""
    query = parse_query_string(request.within, request.syntax, allow_only_exclusions=True)
    ranking = rank_pages(ranked.matcher.index, ranked.matcher, query, 1)
    matching_pages, matching_scores = ranking.get_matching_pages_and_scores()
    _, result_indices, match_indices = np.intersect1d(
        ranked.pages[positions], matching_pages, return_indices=True
    )
    scores = np.zeros(ranked.reachable_count)
    scores[positions[result_indices]] = matching_scores[match_indices]
    positions = positions[np.sort(result_indices)]
    positions = positions[np.argsort(-scores[positions], kind="stable")]
    return Refinement(request.within, ranking.matches, positions, scores)
