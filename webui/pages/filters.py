"""Labels and links for the active filters, the custom clustering settings and the facets."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from clustering.algorithms.registry import ALGORITHMS
from search.backends.base import SearchBackend
from search.hits import Hits
from search.query.clauses import MoreLikeThisQuery, list_excluded_words
from search.query.parser import parse_query_string
from webui.state import FILTER_NAMES, PageState

_HEADING_BY_FILTER = {"topic": "Topic", "site": "Site", "lang": "Language", "filetype": "Type"}


@dataclass(frozen=True)
class FilterLink:
    """A link whose `url` applies the filter `name`, or removes it if it is active."""

    name: str
    text: str
    url: str
    count: int = 0


def build_query_context(engine: SearchBackend, state: PageState, endpoint: str) -> dict[str, Any]:
    """Return the template variables that describe the query, with links to `endpoint`.

    `source_title` is the title of a more-like-this query's source page, or "" for other queries.
    """
    query = parse_query_string(state.q, state.syntax)
    like_clauses = [
        clause for clause in (*query.should, *query.must) if isinstance(clause, MoreLikeThisQuery)
    ]
    return {
        "excluded_words": list_excluded_words(query),
        "active_filters": _build_active_filter_links(engine, state, endpoint),
        "source_title": engine.get_title(like_clauses[0]) if like_clauses else "",
    }


def _build_active_filter_links(
    engine: SearchBackend, state: PageState, endpoint: str
) -> list[FilterLink]:
    """Return, for each active filter, a link to `endpoint` that removes it."""
    return [
        FilterLink(
            name,
            f"{_HEADING_BY_FILTER[name]}: {_format_filter_value(engine, name, value)}",
            state.build_url(endpoint, **{name: ""}),
        )
        for name in FILTER_NAMES
        if (value := getattr(state, name))
    ]


def build_settings_link(state: PageState) -> FilterLink | None:
    """Return a link that lists and resets custom clustering settings, or None if there are none."""
    if (side := state.sides[0]) == state.default_side:
        return None
    overrides = [f"{name} {value:g}" for name, value in state.get_overrides(side).items()]
    labels = [ALGORITHMS[side.method.name].title, *overrides]
    if not side.meaning:
        labels.append("words alone")
    reset_url = state.build_url(sides=state.replace_side(0, state.default_side))
    return FilterLink("settings", ", ".join(labels), reset_url)


def build_facet_links(
    engine: SearchBackend, state: PageState, hits: Hits
) -> dict[str, list[FilterLink]]:
    """Return each facet's links by its heading, omitting active and single-valued facets."""
    return {
        _HEADING_BY_FILTER[facet]: [
            FilterLink(
                facet,
                _format_filter_value(engine, facet, value),
                state.build_url(**{facet: value}),
                count,
            )
            for value, count in counts.items()
        ]
        for facet, counts in hits.facets.items()
        if not getattr(state, facet) and len(counts) > 1
    }


def _format_filter_value(engine: SearchBackend, name: str, value: str) -> str:
    """Return the display text for `value` of the filter `name`, such as "English" for "en"."""
    if name == "topic":
        return " › ".join(topic.label for topic in engine.get_topics().find_path(value))
    if name == "site":
        return engine.get_site_names().get(value, value)
    return _get_language_name(value) if name == "lang" else value.upper()


@lru_cache(256)
def _get_language_name(code: str) -> str:
    """Return the English name for an ISO 639-1 or 639-3 `code`, or `code` if it is unknown."""
    from iso639 import Lang, is_language  # slow to import

    is_known = is_language(code.lower(), ("pt1", "pt3"))
    return str(Lang(code.lower()).name).partition(" (")[0] if is_known else code
