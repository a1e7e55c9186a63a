"""The search page. Each of its states has a URL, and is rendered on the server."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from flask import Blueprint, g, redirect, render_template, send_from_directory, url_for
from werkzeug.wrappers import Response

from clustering.algorithms.registry import ALGORITHMS
from search.backends.base import EmptyIndexError
from search.clusters.nodes import ClusterNode, walk_nodes
from search.session import NoSuchClusterError, SearchSession
from search.topics.tree import NoSuchTopicError
from webui.access import is_admin
from webui.backend import Backend
from webui.pages.filters import build_facet_links, build_query_context
from webui.pages.topics import render_topics_page
from webui.pages.view_models import ClusterView, Pagination
from webui.query_counting import count_query
from webui.state import PageState, get_page_state

LIMIT_OPTIONS = (50, 100, 200, 500)
_WIDGET_MAX_AGE_SECONDS = 3600


@dataclass(frozen=True)
class ClusterChip:
    """The tag under a result that names one of its clusters. `membership` is None for Other."""

    cluster: ClusterView
    membership: float | None


def create_blueprint(backend: Backend, example_queries: Sequence[str]) -> Blueprint:
    """Create the blueprint for /, /topics, /widget.js and /opensearch.xml."""
    blueprint = Blueprint("search", __name__)
    engine = backend.engine

    @blueprint.get("/topics", endpoint="show_topics")
    @blueprint.get("/")
    def show_page() -> Response | str:
        try:
            return render_page([])
        except EmptyIndexError:
            if is_admin():
                return redirect(url_for("sites.show_start_page"))
            return render_template("first_run.html")
        except NoSuchTopicError as error:
            g.state = replace(g.state, topic="")
            return render_page([str(error)])

    def render_page(notices: list[str]) -> str:
        """Render the query's results, or the topics if there is no query."""
        if (state := get_page_state(engine)).q.strip():
            return _render_results_page(backend, state, notices)
        g.state = replace(state, site="", lang="", filetype="")  # topics cannot be filtered
        return render_topics_page(engine, g.state, example_queries, notices)

    @blueprint.get("/widget.js")
    def get_widget_script() -> Response:
        response = send_from_directory("static", "widget.js", max_age=_WIDGET_MAX_AGE_SECONDS)
        response.headers["Cross-Origin-Resource-Policy"] = "cross-origin"
        response.access_control_allow_origin = "*"  # a script tag with `integrity` requires CORS
        return response

    @blueprint.get("/opensearch.xml")
    def get_opensearch_description() -> Response:
        """Return the description document that lets a browser add this search engine."""
        xml = render_template("opensearch.xml")
        return Response(xml, mimetype="application/opensearchdescription+xml")

    return blueprint


def _render_results_page(backend: Backend, state: PageState, notices: list[str]) -> str:
    """Run the search that `state` describes, log its query, and render one page of results.

    An unknown `cluster`, or a `within` query without matches, is dropped with a notice.
    """
    engine = backend.engine
    is_first_page = state.page == 1 and state.to_request().is_first_page
    session = engine.open_session(state.to_request(), state.sides[0].method, not is_first_page)
    hits = session.hits if isinstance(session, SearchSession) else session
    count_query(backend, state.q, hits.corrected, hits.total, is_first_page)
    context = build_query_context(engine, state, "search.show_page") | {"notices": notices}
    if not isinstance(session, SearchSession):
        return render_template("no_results.html", hits=hits, **context)
    try:
        selection = session.select_results(state.to_request())
    except NoSuchClusterError as error:
        notices.append(f"{error} These are all the results.")
        state = g.state = replace(state, cluster="", page=1)
        selection = session.select_results(state.to_request())
    unmatched_within = state.within if not len(selection.positions) else ""
    if unmatched_within:
        state = g.state = replace(state, within="")
        selection = session.select_results(state.to_request())

    nodes = session.get_cluster_nodes(include_subclusters=bool(state.cluster))
    selected_node = selection.chosen
    clusters = _build_cluster_views(nodes, state, selected_node.label if selected_node else "")
    pagination = Pagination.from_row_count(len(selection.positions), state.page)
    page_positions = selection.positions[pagination.row_slice]
    chips = _build_chips(nodes, clusters, page_positions.tolist())
    return render_template(
        "results.html",
        hits=hits,
        max_result_count=session.reachable_count,
        clusters=clusters,
        cluster_path=list(_iter_expanded_views(clusters)),
        result_count=len(selection.positions),
        is_other_selected=selected_node.is_rest if selected_node else False,
        keywords=selected_node.keywords if selected_node else [],
        unmatched_within=unmatched_within,
        results=list(zip(session.build_results(selection, page_positions), chips, strict=True)),
        pagination=pagination,
        facets=build_facet_links(engine, state, hits),
        algorithms=ALGORITHMS,
        limit_options=sorted({*LIMIT_OPTIONS, state.limit}),
        **context,
    )


def _build_cluster_views(
    nodes: Sequence[ClusterNode],
    state: PageState,
    selected_label: str,
    parent: ClusterView | None = None,
) -> list[ClusterView]:
    """Build the views of `nodes`, expanding only the selected cluster and its ancestors."""
    views = []
    for index, node in enumerate(nodes):
        number = "–" if node.is_rest and not parent else str(index + 1)
        view = ClusterView(
            number=f"{parent.number}.{number}" if parent else number,
            label=node.label,
            size=len(node),
            url=state.build_url(cluster=node.label, within=""),
            color_index=parent.color_index if parent else -1 if node.is_rest else index,
            is_expanded=any(
                descendant.label == selected_label for descendant in walk_nodes([node])
            ),
            is_selected=node.label == selected_label,
        )
        if view.is_expanded:
            view.children = _build_cluster_views(node.children, state, selected_label, view)
        views.append(view)
    return views


def _iter_expanded_views(views: Sequence[ClusterView]) -> Iterator[ClusterView]:
    """Yield the views on the path from the top level to the selected cluster."""
    for view in views:
        if view.is_expanded:
            yield view
            yield from _iter_expanded_views(view.children)


def _build_chips(
    nodes: Sequence[ClusterNode], views: list[ClusterView], positions: list[int]
) -> list[list[ClusterChip]]:
    """Return the chips of the result at each of `positions`, by descending membership."""
    chips = defaultdict[int, list[ClusterChip]](list)
    for node, view in zip(nodes, views, strict=True):
        for position, membership in node.find_members(positions):
            chips[position].append(ClusterChip(view, None if node.is_rest else membership))
    return [
        sorted(chips[position], key=lambda chip: -(chip.membership or 0)) for position in positions
    ]
