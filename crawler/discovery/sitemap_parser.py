"""Parses one sitemap file (sitemaps.org, protocol 0.9), which may be malformed or truncated."""

import gzip
import io
import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from html.entities import html5

from lxml import etree

from crawler.fetch.responses import FetchError, SkippedError
from indexer.util.urls import normalize_url

MAX_BYTES = 50 * 1024 * 1024  # the protocol's own limit

_CDATA_OR_AMPERSAND = re.compile(
    rb"(?P<cdata><!\[CDATA\[.*?(?:\]\]>|\Z))|(?P<entity>&\w+;)|&(?!#\d+;|#x[\da-fA-F]+;)", re.DOTALL
)


@dataclass
class Sitemap:
    """The entries of one file. Two instances are equal if they have the same entries.

    pages:       page URLs, each with its `lastmod` or an empty string.
    sitemaps:    the URLs of further sitemaps.
    is_complete: False if the file may have had more entries.
    error:       the syntax error, if there is one.
    """

    pages: dict[str, str] = field(default_factory=dict)
    sitemaps: list[str] = field(default_factory=list)
    is_complete: bool = field(default=True, compare=False)
    error: str = field(default="", compare=False)


def parse_sitemap(body: bytes) -> Sitemap:
    """Parse a URL set, a sitemap index, an Atom or RSS feed or a text list, gzipped or not."""
    if body.startswith(b"\x1f\x8b"):
        body = _decompress_gzip(body)
    body = body.removeprefix(b"\xef\xbb\xbf").lstrip()
    if body.startswith(b"<"):
        return _parse_xml(body)
    pages = _build_lastmod_map((line, "") for line in body.decode(errors="replace").splitlines())
    # Text has no end marker other than the newline of its last line.
    return Sitemap(pages, is_complete=bool(pages) and body.endswith(b"\n"))


def _parse_xml(body: bytes) -> Sitemap:
    """Parse an XML sitemap or feed, recovering the entries of a malformed one."""
    # Text after the last tag is a partial value, such as half of a URL.
    markup = _CDATA_OR_AMPERSAND.sub(_escape_ampersand, body[: body.rfind(b">") + 1] or body)
    parser = etree.XMLParser(recover=True, resolve_entities=False)
    if (root := etree.fromstring(markup, parser)) is None:
        return Sitemap(is_complete=False, error="truncated or malformed XML")
    entries = root.iter("{*}url", "{*}entry", "{*}item")
    pages = _build_lastmod_map(
        (_get_entry_url(entry), entry.findtext("{*}lastmod", "")) for entry in entries
    )
    children = (normalize_url(_get_entry_url(entry)) for entry in root.iter("{*}sitemap"))
    fatal_errors = parser.error_log.filter_from_fatals()
    error = next((f"truncated or malformed XML at line {entry.line}" for entry in fatal_errors), "")
    return Sitemap(pages, list(filter(None, children)), not error, error)


def _escape_ampersand(match: re.Match[bytes]) -> bytes:
    """Return a bare `&` or a named entity as character references. An unknown entity is dropped.

    After its first fatal error libxml2 drops all named entities, even `&amp;`, but it still
    decodes character references.
    """
    if match["cdata"]:
        return match[0]
    characters = html5.get(match["entity"][1:].decode(), "") if match["entity"] else "&"
    return b"".join(b"&#%d;" % ord(character) for character in characters)


def _build_lastmod_map(entries: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Map each valid URL among the (location, lastmod) `entries` to its lastmod."""
    return {
        url: lastmod.strip()
        for location, lastmod in entries
        if (url := normalize_url(location, keep_query_order=True))
    }


def _get_entry_url(entry: etree._Element) -> str:
    """Return the URL of a sitemap or feed `entry`, from its `loc`, its `link` or its own text."""
    for link in entry.iterfind("{*}link"):
        if entry.find("{*}loc") is None and link.get("rel", "alternate") == "alternate":
            return str(link.get("href") or link.text)
    return str(entry.findtext("{*}loc") or entry.text or "")


def _decompress_gzip(body: bytes) -> bytes:
    """Return the decompressed `body`. Raise if it is corrupt or expands beyond `MAX_BYTES`."""
    try:
        body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise FetchError("damaged gzip data") from error
    if len(body) > MAX_BYTES:
        raise SkippedError(f"larger than {MAX_BYTES:,} bytes")
    return body
