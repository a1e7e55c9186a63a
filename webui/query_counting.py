"""Decides which search requests are recorded in the query log."""

from urllib.parse import parse_qs, urlsplit

from flask import request

from webui.backend import Backend


def count_query(
    backend: Backend, query: str, corrected_query: str | None, hit_count: int, is_first_page: bool
) -> None:
    """Record `query` in the query log if the current request is a new search.

    A request is a new search if it is for the first page and does not repeat the previous search.
    The URL argument `log` overrides that test. Blank and more-like-this queries are never recorded.
    """
    log_argument = request.args.get("log", "").lower()
    if log_argument:
        is_new = log_argument == "true"
    else:
        is_new = is_first_page and not _is_repeated_search(query)
    if is_new and backend.web.query_log and query.strip() and not query.startswith('like:"'):
        backend.query_log.record_query(query, corrected_query, hit_count)


def _is_repeated_search(query: str) -> bool:
    """Return whether the request is a reload, or its referrer has the same `query`.

    The referrer has it after a change of filter or option, and for an export.
    """
    try:
        referrer_arguments = parse_qs(urlsplit(request.referrer or "").query)
    except ValueError:
        return False
    return referrer_arguments.get("q") == [query] or request.cache_control.max_age == 0
