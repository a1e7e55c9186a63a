"""Jinja filters. Those that return markup escape all crawled text."""

import re
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

from markupsafe import Markup, escape

from indexer.util.digest import compute_digest
from indexer.util.file_urls import split_file_url
from indexer.util.plural import format_count
from indexer.util.urls import FILE_SCHEME, get_site_facet_value, strip_scheme
from search.query.clauses import format_like_query
from search.responses import Result, Section
from webui.charts.treemap import layout_treemap

_HTTP_URL_PATTERN = re.compile(r"https?://\S", re.IGNORECASE)
_URL_SEGMENT_PATTERN = re.compile(r"[^/?]+")
_UI_TEXT_BY_CLI_PATTERN = {
    r"`formicary crawl --accept-removals [^`]*`": "“Accept the removal”",
    r"`formicary status --list (\w+)`": r"The list of \1 addresses",
    "Raise it in the config": "Raise it",
}
COLOR_COUNT = 15


def highlight_snippet(section: Section) -> Markup:
    """Return the snippet of `section` as HTML, with its highlights in <mark> elements.

    A prefix of the snippet that repeats the end of the section's title is omitted.
    """
    title, snippet = section.title, section.snippet
    title_suffixes = (title[word.start() :] for word in re.finditer(r"\b\w", title))
    offset = next((len(suffix) for suffix in title_suffixes if snippet.startswith(f"{suffix} ")), 0)
    fragments = []
    for start, end in section.highlights:
        if start >= offset:
            fragments.append(escape(snippet[offset:start]))
            fragments.append(Markup("<mark>%s</mark>") % snippet[start:end])
            offset = end
    return Markup("").join([*fragments, snippet[offset:]])


def is_http_url(url: str | None) -> bool:
    return bool(_HTTP_URL_PATTERN.match(url or ""))


def get_result_url(result: Result, section: Section | None = None) -> str:
    """Return the URL of `section`, by default the result's first. Return "" unless it is HTTP."""
    if not is_http_url(result.url):
        return ""
    fragment = (section or result.sections[0]).fragment
    return f"{result.url}#{fragment}" if fragment and "#" not in result.url else result.url


def get_duplicate_label(url: str, result: Result) -> str:
    """Return the segments of a duplicate's `url` that `result.url` lacks, such as "2.0" or "de"."""
    result_segments = set(_URL_SEGMENT_PATTERN.findall(result.url))
    segments = _URL_SEGMENT_PATTERN.findall(url)
    label = " ".join(segment for segment in segments if segment not in result_segments)
    return unquote(label or strip_scheme(url))


def get_display_url(result: Result) -> str:
    """Return the result's file path, or its decoded URL without the scheme, or else its id."""
    if result.id.startswith(FILE_SCHEME):
        return unquote(split_file_url(result.id)[1])
    return unquote(strip_scheme(result.url)) or result.id


def get_display_title(result: Result) -> str:
    """Return the result's title, or its display URL if it has none."""
    return result.title or get_display_url(result)


def get_similar_pages_query(result: Result) -> str:
    """Return the more-like-this query for `result`."""
    return format_like_query(result.id)


def get_site_anchor(site_url: str) -> str:
    """Return the HTML id of the site's card on the Sites page."""
    return f"site-{compute_digest(site_url) & 0xFFFFFFFF:08x}"


def get_color_class(cluster_index: int) -> str:
    """Return the CSS class that colors a cluster. The index -1 stands for Other."""
    return "other" if cluster_index < 0 else f"c{cluster_index % COLOR_COUNT}"


def format_cluster_number(cluster_index: int) -> str:
    """Return the cluster's one-based number, or a dash for Other (-1)."""
    return "–" if cluster_index < 0 else str(cluster_index + 1)


def format_metric(value: float | None) -> str:
    """Format `value` with two decimals, or as a dash if it is None."""
    return "–" if value is None else f"{value:.2f}"


def format_integer(value: int) -> str:
    """Format `value` with thousands separators."""
    return f"{value:,}"


def drop_keys(arguments: dict[str, str], *names: str) -> dict[str, str]:
    """Return a copy of `arguments` without the keys in `names`."""
    return {name: value for name, value in arguments.items() if name not in names}


def render_inline_code(message: str) -> Markup:
    """Escape `message`, and convert its spans in backticks to <code> elements."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(message))))


def replace_cli_hints(message: str) -> str:
    """Replace the CLI commands in a crawl's `message` with the names of the equivalent controls."""
    for pattern, replacement in _UI_TEXT_BY_CLI_PATTERN.items():
        message = re.sub(pattern, replacement, message)
    return message


def format_relative_time(timestamp: float | None) -> str:
    """Format a Unix `timestamp` as, say, "in 2 hours", which is correct in every time zone."""
    if timestamp is None:
        return "–"
    delta_seconds = timestamp - time.time()
    for unit, unit_seconds in (("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if abs(delta_seconds) >= 0.99 * unit_seconds:
            duration = format_count(round(abs(delta_seconds) / unit_seconds), unit)
            return f"in {duration}" if delta_seconds > 0 else f"{duration} ago"
    return "in a moment" if delta_seconds > 0 else "just now"


TEMPLATE_FILTERS: dict[str, Callable[..., Any]] = {
    "drop_keys": drop_keys,
    "format_cluster_number": format_cluster_number,
    "format_count": format_count,
    "format_integer": format_integer,
    "format_metric": format_metric,
    "format_relative_time": format_relative_time,
    "get_color_class": get_color_class,
    "get_display_title": get_display_title,
    "get_display_url": get_display_url,
    "get_duplicate_label": get_duplicate_label,
    "get_result_url": get_result_url,
    "get_similar_pages_query": get_similar_pages_query,
    "get_site_anchor": get_site_anchor,
    "get_site_facet_value": get_site_facet_value,
    "highlight_snippet": highlight_snippet,
    "is_http_url": is_http_url,
    "layout_treemap": layout_treemap,
    "render_inline_code": render_inline_code,
    "replace_cli_hints": replace_cli_hints,
}
