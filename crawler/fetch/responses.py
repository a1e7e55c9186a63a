"""Helpers that read HTTP responses, and the errors for a URL that could not be fetched."""

import string
from http import HTTPStatus
from urllib.parse import quote, urljoin, urlsplit

from scrapy.http import Response

from indexer.util.urls import (
    get_root_url,
    normalize_url,
    replace_backslashes,
    sort_query,
    strip_query,
)

MAX_REDIRECTS = 5
REDIRECT_STATUSES = {301, 302, 303, 307, 308}
AUTH_FAILURE_STATUSES = {HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN}
BUSY_STATUSES = {HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE}

_PROXY_AUTH_REASON = "the proxy wants another user name and password (HTTP 407)"


class FetchError(Exception):
    """No usable response was received. The message gives the reason, which may be transient."""


class SkippedError(FetchError):
    """The URL is skipped: its body is too large, or a rule or a middleware rejects it."""


class UnreachableError(FetchError):
    """The host name cannot be resolved, or no connection can be established."""


class ForbiddenRequestError(FetchError):
    """A user's middleware requested `url`, which must not be fetched because of `reason`."""

    def __init__(self, url: str, reason: str) -> None:
        super().__init__(f"a middleware asked for {strip_query(url)}: {reason}")


def get_failure_reason(response: Response) -> str | None:
    """Return an error message if the status of `response` is 407, 429 or at least 500."""
    if response.status == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED:
        return _PROXY_AUTH_REASON
    if response.status in BUSY_STATUSES or response.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return f"HTTP {response.status}"
    return None


def get_proxy_failure_reason(error: Exception) -> str | None:
    """Return an error message if `error` was caused by status 407 to a proxy CONNECT request."""
    status = getattr(error.__cause__, "status", None)
    return _PROXY_AUTH_REASON if status == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED else None


def get_header(response: Response, name: str) -> str:
    """Return the decoded value of the header `name`, or an empty string if it is absent."""
    return (response.headers.get(name) or b"").decode(errors="replace")


def is_html(response: Response) -> bool:
    """Return whether the Content-Type of `response` is HTML or XHTML."""
    return "html" in get_header(response, "Content-Type").lower()


def get_location(response: Response) -> str:
    """Return the Location header. Bytes that are not UTF-8 are percent-encoded, as in a browser."""
    location = response.headers.get("Location") or b""
    try:
        return location.decode()
    except UnicodeDecodeError:
        return quote(location, safe=string.punctuation)


def get_redirect_target(response: Response, keep_query_order: bool = False) -> str | None:
    """Return the normalized URL that `response` redirects to, or None if it is not another URL.

    The query parameters are sorted unless `keep_query_order` is true.
    """
    if response.status not in REDIRECT_STATUSES:
        return None
    target = normalize_url(get_location(response), response.url, keep_query_order)
    return None if target is None or sort_query(target) == response.url else target


def get_equivalent_redirect_url(response: Response) -> str | None:
    """Return the exact target of a redirect whose normal form is that of `response.url`.

    A server may insist on its own parameter order, percent-encoding or session id.
    """
    if response.status not in REDIRECT_STATUSES:
        return None
    location = get_location(response)
    if not (target := normalize_url(location, response.url)) or target != normalize_url(
        response.url
    ):
        return None
    parts = urlsplit(urljoin(response.url, replace_backslashes(location.strip())))
    path_and_query = parts.path + (f"?{parts.query}" if parts.query else "")
    return get_root_url(target) + quote(path_and_query.removeprefix("/"), safe=string.punctuation)
