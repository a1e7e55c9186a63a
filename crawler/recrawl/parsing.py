"""Parses a response into a page, or a reason why it has none, without any crawl state."""

import re
from email.message import Message
from enum import StrEnum

import msgspec
from msgspec.structs import replace

from crawler.fetch.robots import parse_directives
from crawler.settings import Site
from indexer.extract.document import Document, Selectors, Source, UnreadableError
from indexer.extract.pool import ReaderPool, ReadTimeoutError
from indexer.page import Page
from indexer.store.site_pages import ExtractedResponse, StoredResponse
from indexer.util.urls import get_root_url, resolve_reference

#: The headers that are stored with a body. Others, such as cookies, are not.
STORED_HEADERS = (
    "content-disposition",
    "content-type",
    "etag",
    "last-modified",
    "link",
    "refresh",
    "x-robots-tag",
)
NOINDEX = "marked noindex"
SIGN_IN_FORM = "a sign-in form"

_MAX_APP_SHELL_LENGTH, _MAX_SIGN_IN_LENGTH = 100, 400  # characters
_CANONICAL_LINK = re.compile(r'<([^<>]*)>[^<]*?;\s*rel\s*=\s*"?[\w ]*\bcanonical\b', re.IGNORECASE)


class Obstacle(StrEnum):
    """A reason why a crawl may be unable to get past a page."""

    SCRIPTS = "scripts"
    SIGN_IN = "sign-in"
    NOFOLLOW = "nofollow"
    CREDENTIALS = "credentials"


class ParsedResponse(msgspec.Struct, frozen=True):
    """The result of parsing one response.

    reading:        the response and page to store, or None if nothing may be stored.
    reason:         why there is no page to index, or "" if there is one.
    displayed_page: the page that a browser would show, even if it must not be indexed.
    links:          the URLs on the same origin that may be followed.
    canonical:      the URL of the canonical link, if any.
    refresh_url:    the target of a refresh redirect, if any.
    obstacle:       an `Obstacle`, or "".
    is_transient:   whether parsing timed out, and may succeed on a retry.
    """

    reading: ExtractedResponse | None
    reason: str = ""
    displayed_page: Page | None = None
    links: list[str] = []
    canonical: str = ""
    refresh_url: str = ""
    obstacle: str = ""
    is_transient: bool = False


async def parse_response(
    url: str, response: StoredResponse, site: Site, pool: ReaderPool
) -> ParsedResponse:
    """Parse the `response` of `url` in `pool`, with the selectors and timeout of `site`.

    Robots directives in the headers and in the document are obeyed.
    """
    pageless_reading = ExtractedResponse(response, site.extraction_key)
    robots_directives = parse_directives(response.headers.get("x-robots-tag", ()))
    source = Source(
        response.body,
        response.get_header("content-type"),
        url,
        Selectors(site.keep, site.drop),
        response.get_header("refresh"),
    )
    try:
        document = await pool.extract_document(source, site.timeout)
    except UnreadableError as error:
        if "noindex" in robots_directives:
            return ParsedResponse(None, NOINDEX)
        return ParsedResponse(
            pageless_reading, str(error), is_transient=isinstance(error, ReadTimeoutError)
        )

    robots_directives |= parse_directives(document.robots)
    page = replace(
        document.to_page(url, url, site.url),
        title=document.title or _parse_filename_header(response),
    )
    canonical, root = (
        document.canonical or _parse_canonical_header(response, url),
        get_root_url(url),
    )
    links = [link for link in (*document.follow_urls, canonical) if link.startswith(root)]
    reading: ExtractedResponse | None = pageless_reading
    if "noindex" in robots_directives and not document.redirect_url:
        reading, reason = None, NOINDEX
    elif document.redirect_url:
        reason = f"redirects to {document.redirect_url}"
    elif (page.filetype == "html" or site.path) and not page.text and not page.title:
        reason = "no text"
    elif site.has_credentials and _detect_obstacle(document, url, links) == Obstacle.SIGN_IN:
        reason = SIGN_IN_FORM
    else:
        reading, reason = replace(pageless_reading, page=page, navigation=document.navigation), ""
    if "nofollow" in robots_directives:
        return ParsedResponse(
            reading, reason, page, [], canonical, document.redirect_url, Obstacle.NOFOLLOW
        )
    obstacle = _detect_obstacle(document, url, links)
    return ParsedResponse(reading, reason, page, links, canonical, document.redirect_url, obstacle)


def _detect_obstacle(document: Document, url: str, links: list[str]) -> str:
    """Return SIGN_IN for a login form, SCRIPTS for an empty JavaScript app shell, or else ""."""
    if document.has_password_input and len(document.text) <= _MAX_SIGN_IN_LENGTH:
        return Obstacle.SIGN_IN
    is_app_shell = len(document.text) <= _MAX_APP_SHELL_LENGTH and set(links) <= {url}
    return Obstacle.SCRIPTS if is_app_shell and document.has_scripts else ""


def _parse_canonical_header(response: StoredResponse, url: str) -> str:
    """Return the canonical URL in the Link header (RFC 8288), resolved against `url`, or ""."""
    link = _CANONICAL_LINK.search(",".join(response.headers.get("link", ())))
    return resolve_reference(link[1], url) if link else ""


def _parse_filename_header(response: StoredResponse) -> str:
    """Return the file name in the Content-Disposition header (RFC 6266), or ""."""
    if not (disposition := response.get_header("content-disposition")):
        return ""
    message = Message()
    message["Content-Disposition"] = disposition
    return message.get_filename("")
