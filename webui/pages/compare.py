"""The compare page: up to four clusterings of one query's results, called sides A to D."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from flask import Blueprint, g, redirect, render_template
from werkzeug.wrappers import Response

from clustering.algorithms.parameters import get_declared_parameters
from clustering.algorithms.registry import ALGORITHMS, Method
from indexer.util.errors import FormicaryError
from search.backends.base import EmptyIndexError, SearchBackend
from search.clusters.comparison import MAX_COMPARED_RESULTS, compare_methods
from search.clusters.verdict import describe_best_run
from search.topics.tree import NoSuchTopicError, walk_topics
from webui.charts.algorithm_plots import AlgorithmPlots
from webui.charts.sankey import Sankey
from webui.pages.filters import build_query_context
from webui.state import SIDE_NAMES, PageState, get_page_state

LIMIT_OPTIONS = (50, 100, 200, MAX_COMPARED_RESULTS)
_MAX_EXAMPLE_QUERIES = 6


def create_blueprint(engine: SearchBackend) -> Blueprint:
    """Create the blueprint for /compare."""
    blueprint = Blueprint("compare", __name__)

    @blueprint.get("/compare")
    def show_page() -> Response | str:
        state = get_page_state(engine)
        if not state.q.strip():
            return render_template(
                "compare_start.html", example_queries=_select_example_queries(engine)
            )
        state = g.state = replace(
            state, limit=min(state.limit, MAX_COMPARED_RESULTS), cluster="", within=""
        )
        try:
            return _render_comparison(engine, state)
        except EmptyIndexError:
            return redirect(state.build_url())
        except NoSuchTopicError as error:
            g.state = replace(state, topic="")
            return _render_comparison(engine, g.state, [str(error)])

    return blueprint


def _render_comparison(engine: SearchBackend, state: PageState, notices: Sequence[str] = ()) -> str:
    """Search, cluster the hits once for each of `state.sides`, and render the page."""
    hits = engine.find_hits(state.to_request())
    context = build_query_context(engine, state, "compare.show_page")
    if not hits.ranked:
        return render_template("no_results.html", hits=hits, **context)
    comparison, clusterings = compare_methods(state.q, hits, state.sides)
    pair = comparison.agreement[min(state.pair, len(comparison.agreement) - 1)]
    side_names = SIDE_NAMES[: len(state.sides)]
    return render_template(
        "compare.html",
        hits=hits,
        notices=notices,
        comparison=comparison,
        verdict=describe_best_run(comparison, side_names.upper()),
        side_names=side_names,
        next_side_name=SIDE_NAMES[len(side_names) :][:1],
        # Errors in arguments such as `a.seed` are displayed beside their form fields.
        inline_error_names=[
            name for name in state.errors if name[1:2] == "." and name[0] in side_names
        ],
        algorithms=ALGORITHMS,
        has_embeddings=hits.ranked.result_set.has_embeddings,
        get_parameters=get_declared_parameters,
        format_config=_format_config,
        limit_options=sorted({*LIMIT_OPTIONS, state.limit}),
        pair=pair,
        sankey=Sankey(clusterings[pair.first], clusterings[pair.second]),
        clusterings=clusterings,
        plots_by_side={
            index: AlgorithmPlots(clusterings[index]) for index in (pair.first, pair.second)
        },
        **context,
    )


def _select_example_queries(engine: SearchBackend) -> list[str]:
    """Return the labels of the largest leaf topics, which match enough pages to compare."""
    with suppress(FormicaryError):
        topics = walk_topics(engine.get_topics().topics)
        leaves = [topic for topic in topics if not (topic.subtopics or topic.is_rest)]
        leaves.sort(key=lambda topic: -topic.size)
        return [topic.label for topic in leaves[:_MAX_EXAMPLE_QUERIES]]
    return []


def _format_config(method: Method) -> str:
    """Return the lines of config.yaml that make `method` the default."""
    defaults = Method.from_name(method.name).values
    overrides = ", ".join(
        f"{name}: {value:g}" for name, value in method.values.items() if value != defaults[name]
    )
    parameters_line = f"  parameters: {{{overrides}}}\n" if overrides else ""
    return f"search:\n  algorithm: {method.name}\n{parameters_line}"
