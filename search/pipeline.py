"""The stages of a query, in order. Every backend shares them, and implements only retrieval.

1. `parse_query`               query string -> corrected and expanded query tree
2. `Retriever.retrieve_pages`  query tree -> matching pages, first-pass scores and facet counts
3. `rerank_pages`              first-pass scores -> final order
4. `highlight_top_pages`       top pages -> their best passages
5. `build_features`            top pages and passages -> term weights, excerpts and similarity
6. `cluster_and_label`         features -> labeled clusters
7. `build_response`            all of the above -> one page of results, with its clusters

`run_query` calls stages 1 to 6. Stage 7 is separate because the HTML pages render the same
session in their own way.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import msgspec
import numpy as np

from clustering.algorithms.registry import Method
from indexer.analysis.languages import DEFAULT_LANGUAGE
from indexer.util.arrays import Array
from search.clusters.hierarchy import build_subclusters, cluster_top_level
from search.clusters.level import ClusterTree
from search.clusters.nodes import build_clusters_response, build_nodes
from search.clusters.out_of_sample import OutOfSampleResults
from search.features.excerpts import Excerpts
from search.features.page_features import PageFeatures
from search.features.result_set import ResultSet
from search.features.similarity import Similarity
from search.features.term_weights import TermWeights
from search.highlighting.results import Highlights, highlight_pages
from search.hits import MAX_RESULT_WINDOW, Candidates, Hits, RankedPages, Retrieval
from search.query.clauses import BooleanQuery, QueryError, get_query_words
from search.query.expansion import expand_last_word, expand_synonyms
from search.query.parser import parse_query_string
from search.query.pins import find_pinned_ids
from search.query.spelling import correct_spelling, strip_filters_and_exclusions
from search.query.vocabulary import Vocabulary
from search.ranking.dot_product import collect_terms, select_top
from search.ranking.rerank import RERANK_DEPTH, needs_smoothing, rerank_scores
from search.request import Request, SearchOptions
from search.responses import Answer
from search.session import SearchSession, find_node
from search.settings import SearchSettings

# In a longer query, one unknown word does no harm and is often correct, so a correction is only
# suggested.
_MAX_AUTOCORRECTED_WORDS = 8


class Retriever(Protocol):
    """The part of a backend that the pipeline uses."""

    settings: SearchSettings

    def retrieve_pages(self, search: SearchOptions, query: BooleanQuery) -> Retrieval: ...

    def get_vocabulary(self, query: BooleanQuery) -> Vocabulary | None: ...

    def get_facet_values(self) -> Mapping[str, Sequence[str]]: ...


@dataclass(frozen=True)
class ParsedQuery:
    """The output of the parse stage.

    `did_you_mean` is the spelling correction, if there is one. If it replaced the query string,
    then `corrected` and `search.q` hold it too.
    """

    search: SearchOptions
    query: BooleanQuery
    did_you_mean: str | None = None
    corrected: str | None = None


def run_query(
    backend: Retriever,
    request: Request,
    method: Method | None,
    resolve_url: Callable[[str], str],
    session: SearchSession | None = None,
) -> SearchSession:
    """Run the stages that `request` needs, and return a session that holds their outputs.

    `method` is the clustering method; None stops after the features are built. `resolve_url` maps
    a `file:` URL to the URL that serves the file. `session` is a cached session of the same
    search: the stages whose output it holds are skipped.
    """
    if session is None:
        parsed = parse_query(backend, request)
        retrieval = backend.retrieve_pages(parsed.search, parsed.query)
        # A filter argument must not change how a query is corrected, unless nothing matches.
        if not retrieval.candidates and request.build_filters():
            parsed = parse_query(backend, request, filter_vocabulary=True)
            retrieval = backend.retrieve_pages(parsed.search, parsed.query)
        candidates = retrieval.candidates
        ranked = rerank_pages(parsed, candidates, resolve_url) if candidates else None
        session = SearchSession(
            Hits(ranked, retrieval.total, retrieval.facets, parsed.did_you_mean, parsed.corrected)
        )
    if (ranked := session.hits.ranked) is None:
        return session

    if _needs_remaining_pages(request, ranked):
        ranked = append_remaining_pages(ranked)
    if _needs_clusters(request) or _is_top_page_request(request, ranked):
        highlights = ranked.highlights or highlight_top_pages(ranked)
        features = ranked.features
        if _needs_clusters(request) and features is None:
            features = build_features(ranked, highlights)
        ranked = replace(ranked, highlights=highlights, features=features)
    session = replace(session, hits=replace(session.hits, ranked=ranked))
    if _needs_clusters(request) and method:
        session = cluster_and_label(session, request, method)
    return session


# Stage 1: parse, correct and expand.


def parse_query(
    backend: Retriever, search: SearchOptions, filter_vocabulary: bool = False
) -> ParsedQuery:
    """Parse `search.q`, correct its spelling, and add completions, pins, synonyms and filters.

    With `filter_vocabulary`, corrections and completions come only from the pages that pass the
    filter arguments of `search`. Raise QueryError if the query is empty or exceeds a size limit.
    """
    if not (search.q.strip() or search.topic):
        raise QueryError("The query is empty.")
    settings, query = backend.settings, parse_query_string(search.q, search.syntax)
    did_you_mean: str | None = None
    corrected: str | None = None

    vocabulary_query = _add_filters(query, search) if filter_vocabulary else query
    vocabulary = backend.get_vocabulary(vocabulary_query) if search.q.strip() else None
    if vocabulary:
        if search.prefix:
            query = expand_last_word(query, search.q, vocabulary)
        did_you_mean = correct_spelling(search.q, query, vocabulary, settings.configured_words)
        if (
            did_you_mean
            and search.correct
            and len(get_query_words(query)) <= _MAX_AUTOCORRECTED_WORDS
        ):
            corrected = did_you_mean
            search = msgspec.structs.replace(search, q=corrected)
            query = parse_query_string(corrected, search.syntax)
            if search.prefix:
                query = expand_last_word(query, corrected, vocabulary)

    if settings.synonyms or settings.pins:
        language = next(iter(backend.get_facet_values().get("lang", ())), DEFAULT_LANGUAGE)
        query = replace(query, pinned=find_pinned_ids(query, settings.pins, language))
        query = expand_synonyms(query, settings.synonyms, language)
    return ParsedQuery(search, _add_filters(query, search), did_you_mean, corrected)


def _add_filters(query: BooleanQuery, search: SearchOptions) -> BooleanQuery:
    """Return `query` with the filter arguments of `search` added to its own filters."""
    if not (filters := search.build_filters()):
        return query
    # A query string with no words, such as "!!!", must not match every page that passes a filter.
    has_no_clauses = search.q.strip() and not (query.should or query.must or query.filters)
    return query if has_no_clauses else replace(query, filters=[*query.filters, *filters])


# Stage 2, retrieve, is the backend's `retrieve_pages`.

# Stage 3: rerank.


def rerank_pages(
    parsed: ParsedQuery, candidates: Candidates, resolve_url: Callable[[str], str]
) -> RankedPages:
    """Rescore the top pages of `candidates`, and return them in their final order."""
    search, matcher, ranking = parsed.search, candidates.matcher, candidates.ranking
    query_text = strip_filters_and_exclusions(search.q) if search.syntax else search.q
    feature_extractor = PageFeatures(
        matcher.index,
        collect_terms(ranking.matches),
        candidates.is_semantic,
        candidates.query_vector,
    )

    weights_and_similarity: tuple[TermWeights, Similarity] | None = None
    smoothing_matrix: Array | None = None
    if needs_smoothing(matcher.index, ranking, search.prefix):
        weights_and_similarity = feature_extractor.compare_pages(ranking.pages)
        weights, similarity = weights_and_similarity
        if len(ranking.pages) > RERANK_DEPTH:
            # Cosines depend on the set of results, but the order must not depend on `limit`.
            top = np.arange(RERANK_DEPTH)
            similarity = Similarity(
                weights.select_results(top).compute_cosines(),
                similarity.slice_embedding_similarity(top),
            )
        smoothing_matrix = similarity.by_content

    scores = rerank_scores(
        matcher, parsed.query, query_text, ranking, smoothing_matrix, candidates.pinned_pages
    )
    order = np.argsort(-scores, kind="stable")
    return RankedPages(
        pages=ranking.pages[order],
        scores=scores[order],
        clustered_count=min(search.clustered_count, len(scores)),
        reachable_count=min(len(ranking.get_matching_pages()), MAX_RESULT_WINDOW),
        first_pass=ranking,
        first_pass_indices=order,
        pinned_pages=candidates.pinned_pages,
        matcher=matcher,
        query_text=query_text,
        resolve_url=resolve_url,
        feature_extractor=feature_extractor,
        weights_and_similarity=weights_and_similarity,
    )


def append_remaining_pages(ranked: RankedPages) -> RankedPages:
    """Return `ranked` with the matches that were not reranked appended, by first-pass score."""
    pages, scores = ranked.first_pass.get_matching_pages_and_scores()
    is_remaining = ~np.isin(pages, ranked.pages)
    pages, scores = select_top(pages[is_remaining], scores[is_remaining], MAX_RESULT_WINDOW)
    return replace(
        ranked,
        pages=np.concatenate([ranked.pages, pages]),
        scores=np.concatenate([ranked.scores, scores]),
    )


# Stage 4: highlight.


def highlight_top_pages(ranked: RankedPages) -> Highlights:
    """Select the best passages of the first `ranked.clustered_count` pages."""
    pages = ranked.pages[: ranked.clustered_count]
    return highlight_pages(
        ranked.matcher.index, pages, ranked.query_text, ranked.first_pass.matches
    )


# Stage 5: build features.


def build_features(ranked: RankedPages, highlights: Highlights) -> ResultSet:
    """Return the clustering input for the pages in `highlights`, in their final order."""
    extractor, pages = ranked.feature_extractor, highlights.pages
    spans = highlights.passages.get_token_spans(len(pages))
    excerpts = Excerpts.from_pages(ranked.matcher.index, pages, spans, extractor.query_terms)
    weights, similarity = ranked.weights_and_similarity or extractor.compare_pages(
        ranked.first_pass.pages
    )
    rows = ranked.first_pass_indices[: len(pages)]
    return ResultSet(
        weights.select_results(rows),
        excerpts,
        similarity.select_results(rows),
        highlights.structure,
    )


# Stage 6: cluster and label.


def cluster_and_label(session: SearchSession, request: Request, method: Method) -> SearchSession:
    """Return `session` with the labeled clusters that `request` needs and that it lacks.

    The top-level clusters are always built. Subclusters are built if `request` asks for them, or
    selects a label that is not at the top level. All results beyond the clustered ones are
    assigned only if `request` asks for cluster sizes or selects a cluster.
    """
    ranked = session.ranked
    needs_subclusters = request.clusters and request.subclusters
    needs_full_assignment = _needs_full_assignment(request)

    tree = session.tree or ClusterTree(cluster_top_level(ranked.result_set, method))
    out_of_sample, nodes = session.out_of_sample, session.nodes
    if needs_full_assignment and out_of_sample is None:
        out_of_sample = find_out_of_sample(ranked, np.arange(ranked.reachable_count))
    if needs_full_assignment and (request.cluster or not needs_subclusters):
        nodes = nodes or build_nodes(tree, out_of_sample)
        if request.cluster and find_node(nodes, request.cluster) is None:
            needs_subclusters = True

    deep_tree, deep_nodes = session.deep_tree, session.deep_nodes
    if needs_subclusters:
        deep_tree = deep_tree or build_subclusters(ranked.result_set, method, tree.clustering)
        if needs_full_assignment:
            deep_nodes = deep_nodes or build_nodes(deep_tree, out_of_sample)
    return SearchSession(session.hits, tree, deep_tree, out_of_sample, nodes, deep_nodes)


def find_out_of_sample(ranked: RankedPages, positions: Array) -> OutOfSampleResults | None:
    """Find the nearest clustered results of each unclustered result at `positions`.

    Return None if all of `positions` were clustered.
    """
    positions = positions[positions >= ranked.clustered_count]
    if not len(positions):
        return None
    extractor, pages = ranked.feature_extractor, ranked.pages[positions]
    neighbors = extractor.find_neighbors(pages, ranked.pages[: ranked.clustered_count])
    return OutOfSampleResults(ranked.matcher, extractor.query_terms, positions, pages, neighbors)


# Stage 7: build the response.


def build_response(session: SearchSession, request: Request) -> Answer:
    """Return the page of results that `request` selects from `session`, with their clusters."""
    hits = session.hits
    if hits.ranked is None:
        return Answer(request.q, 0, [], [], [], {}, hits.did_you_mean, hits.corrected)
    selection = session.select_results(request)
    positions = selection.positions[request.offset :][: request.page_size]
    if not request.clusters:
        nodes = []
    elif _needs_full_assignment(request):
        nodes = session.get_cluster_nodes(request.subclusters)
    else:
        tree = session.get_tree(request.subclusters)
        nodes = build_nodes(tree, find_out_of_sample(hits.ranked, positions))
    page_clusters = build_clusters_response(nodes, positions, request.sizes)
    is_narrowed = selection.chosen or selection.refinement
    return Answer(
        query=request.q,
        total=len(selection.positions) if is_narrowed else hits.total,
        results=session.build_results(selection, positions),
        clusters=page_clusters.clusters,
        other=page_clusters.other,
        facets=hits.facets,
        did_you_mean=hits.did_you_mean,
        corrected=hits.corrected,
    )


# The conditions under which a step is needed.


def _needs_clusters(request: Request) -> bool:
    return request.clusters or bool(request.cluster)


def _needs_full_assignment(request: Request) -> bool:
    """Return whether `request` needs every reachable result to be assigned to a cluster."""
    return (request.clusters and request.sizes) or bool(request.cluster)


def _needs_remaining_pages(request: Request, ranked: RankedPages) -> bool:
    """Return whether `request` reads a reachable position that `ranked.pages` does not cover."""
    if len(ranked.pages) >= ranked.reachable_count:
        return False
    if _needs_full_assignment(request) or request.within.strip():
        return True
    end = request.offset + request.page_size
    return request.offset < ranked.reachable_count and end > len(ranked.pages)


def _is_top_page_request(request: Request, ranked: RankedPages) -> bool:
    """Return whether `request` returns exactly the pages that `highlight_top_pages` covers."""
    result_count = min(request.page_size, ranked.reachable_count)
    return request.is_first_page and result_count == ranked.clustered_count
