"""URL normalization (RFC 3986, section 6) and accessors for the parts of a URL."""

import re
import zlib
from collections.abc import Callable
from functools import lru_cache
from urllib.parse import parse_qsl, unquote, urlsplit

#: Matches a directory index file at the end of a path.
INDEX_FILE = re.compile(r"(?<=/)(index|default)\.(html?|php|aspx?)$")

FILE_SCHEME = "file://"

_MAX_HOST_LENGTH = 300  # DNS allows 253 characters
_SCHEME = re.compile(r"^[^/]*://")
# Session and campaign parameters do not identify a page.
_SESSION_NAMES = r"(?:php|asp|j|bv_)sess(?:ion)?id\w*|cfid|cftoken|oscsid|zenid"
_TRACKING_PARAMETER = re.compile(
    rf"(utm_\w+|[gd]clid|fbclid|msclkid|mc_[ce]id|_ga|{_SESSION_NAMES})(=|$)|sid=[\da-f]{{32}}$",
    re.IGNORECASE,
)
_LIST_SEPARATOR = re.compile(r"[,;|~+ ]")
_SESSION_IN_PATH = re.compile(rf";(?:{_SESSION_NAMES}|sid)=[^/;]*|/\(S\(\w+\)\)", re.IGNORECASE)


def normalize_url(reference: str, base: str = "", keep_query_order: bool = False) -> str | None:
    """Resolve `reference` against `base`, and return the normalized URL.

    Return None unless the result is a well-formed HTTP or HTTPS URL. The fragment and any tracking
    or session parameters are removed. The other parameters are sorted unless `keep_query_order` is
    set, since robots.txt rules can depend on their order.
    """
    from yarl import URL  # slow to import, and searching does not need it

    try:
        url = URL(base).join(URL(replace_backslashes(reference.strip())))
        if url.scheme not in ("http", "https") or not url.host:
            return None
        parameters = (
            p for p in url.raw_query_string.split("&") if not _TRACKING_PARAMETER.match(p)
        )
        query, path = (
            "&".join(filter(None, parameters)),
            _SESSION_IN_PATH.sub("", url.raw_path) or "/",
        )
        # yarl accepts some invalid hosts when it first parses them, and rejects them on reparsing.
        origin = URL(str(url.origin())).origin()
    except ValueError, IndexError:
        return None
    normalized = f"{origin}{path}{'?' if query else ''}{query}"
    return normalized if keep_query_order else sort_query(normalized)


def replace_backslashes(reference: str) -> str:
    """Replace backslashes before the query with slashes, as the WHATWG URL Standard does."""
    path, separator, query = reference.partition("?")
    return path.replace("\\", "/") + separator + query


def sort_query(url: str) -> str:
    """Return `url` with its query parameters sorted by name."""
    if "&" not in url:
        return url
    path, separator, query = url.partition("?")
    # The sort is stable, since the order of one parameter's values can matter.
    return (
        path
        + separator
        + "&".join(sorted(query.split("&"), key=lambda pair: pair.partition("=")[0]))
    )


def parse_query_values(url: str) -> list[tuple[str, str]]:
    """Return the (name, value) pairs of the query, with one pair for each item of `a=x,y`."""
    return [
        (name, item)
        for name, value in parse_qsl(url.partition("?")[2], keep_blank_values=True)
        for item in _LIST_SEPARATOR.split(value)
    ]


# The pages of a directory share most of their links, so the cache hit rate is high.
_resolve_cached = lru_cache(maxsize=20_000)(normalize_url)


def make_link_resolver(base: str, keep_query_order: bool = False) -> Callable[[str], str]:
    """Return a function that resolves a link on the page at `base` to a normalized URL.

    The function returns "" for an empty or fragment-only reference, and for one that is not a valid
    HTTP or HTTPS URL. `keep_query_order` is as in `normalize_url`.
    """
    directory_url = get_directory_url(base.partition("#")[0])

    def resolve_link(reference: str) -> str:
        if not (reference := reference.partition("#")[0].strip()):
            return ""
        return (
            _resolve_cached(
                reference, base if reference[0] == "?" else directory_url, keep_query_order
            )
            or ""
        )

    return resolve_link


def resolve_reference(reference: str, base: str) -> str:
    """Return the normalized URL of one link on the page at `base`, or "" if it has none."""
    return make_link_resolver(base)(reference)


def is_same_page(first: str, second: str) -> bool:
    """Return whether two normalized URLs differ at most in a trailing slash or an index file."""
    return first == second or (
        (first.startswith(second.rstrip("/")) or second.startswith(first.rstrip("/")))
        and get_page_key(first) == get_page_key(second)
    )


def get_page_key(url: str) -> str:
    """Return a key that is equal for /docs, /docs/ and /docs/index.html."""
    return INDEX_FILE.sub("", url).rstrip("/")


def get_file_name(url: str) -> str:
    """Return the last path segment of `url`, percent-decoded."""
    return unquote(strip_query(url).rpartition("/")[2])


def strip_query(url: str) -> str:
    return url.partition("?")[0]


def get_directory_url(url: str) -> str:
    """Return `url` up to and including the last slash of its path."""
    return strip_query(url).rpartition("/")[0] + "/"


def get_root_url(url: str) -> str:
    """Return the origin of the normalized `url`, with a trailing slash."""
    return url[: url.index("/", len("https://")) + 1]


def get_url_origin(url: str) -> str:
    """Return the origin of `url` as in an Origin header, or "" if it is not an HTTP(S) URL."""
    return get_root_url(normalized).rstrip("/") if (normalized := normalize_url(url)) else ""


def strip_scheme(url: str) -> str:
    return _SCHEME.sub("", url)


def get_site_facet_value(seed: str) -> str:
    """Return the `site` facet value of the site whose seed URL is `seed`.

    For a directory, this is its name and a checksum, which do not reveal its path.
    """
    if seed.startswith(FILE_SCHEME):
        name = re.sub(r"[^a-z0-9]+", "-", get_file_name(seed.rstrip("/")).lower()).strip("-")
        return f"{name[:40] or 'folder'}-{zlib.crc32(seed.encode()):08x}"
    return strip_scheme(seed).rstrip("/")


def get_url_host(url: str) -> str:
    """Return the lower-case host and port of `url`, or "" if it cannot be parsed."""
    try:
        return urlsplit(url).netloc.rpartition("@")[2].lower()[:_MAX_HOST_LENGTH]
    except ValueError:
        return ""


def get_path_prefix_key(url: str) -> str:
    """Return the lower-case path of `url`, with a trailing slash and no leading slash."""
    return strip_query(strip_scheme(url.lower()).partition("/")[2]).rstrip("/") + "/"
