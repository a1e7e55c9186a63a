"""Normalizes the fields of a reference, whichever format it was read from."""

import re
from collections.abc import Mapping

#: For each field with a role, the fields that replace it when it is empty, in order of preference.
_FALLBACKS = {
    "title": ("primary title", "original title", "translated title", "book title", "short title"),
    "abstract": ("summary", "other abstract"),
    "authors": ("creators", "full author names", "corporate authors"),
}
# PubMed's title for an article that has only one in its original language.
_TITLE_PLACEHOLDER = re.compile(r"\[not available\]\.?", re.IGNORECASE)
# A URL may contain a semicolon or a comma, so these separate only before a space or a scheme.
_URL_SEPARATOR = re.compile(r"\n|;\s|;$|[;,\s](?=[A-Za-z][\w+.-]{1,20}://)")
_WEB_URL = re.compile(r"https?://", re.IGNORECASE)
_LOCAL_PATH = re.compile(r"file:|internal-pdf:|[A-Z]:[\\/]|[~./\\]", re.IGNORECASE)

type Fields = Mapping[str, str | list[str]]


def normalize_fields(fields: Fields) -> dict[str, str | list[str]]:
    """Return `fields` with its fallbacks applied, and with at most one URL in `url`."""
    normalized = dict(fields)
    if _TITLE_PLACEHOLDER.fullmatch(str(normalized.get("title", ""))):
        normalized["title"] = ""
    for name, fallbacks in _FALLBACKS.items():
        source = next(
            (candidate for candidate in (name, *fallbacks) if any(normalized.get(candidate, ""))),
            name,
        )
        if source != name:
            normalized[name] = normalized.pop(source)
    urls = normalized.pop("url", "")
    return normalized | _classify_urls(urls if isinstance(urls, str) else "\n".join(urls))


def _classify_urls(text: str) -> dict[str, str]:
    """Split the URLs in `text` into the first web URL, the local paths and the remainder."""
    urls = [url for part in _URL_SEPARATOR.split(text) if (url := part.strip().rstrip(";,"))]
    web_url = next(filter(_WEB_URL.match, urls), "")
    fields = {
        "url": web_url,
        "other urls": "\n".join(
            url for url in urls if url != web_url and not _LOCAL_PATH.match(url)
        ),
        "local url": "\n".join(filter(_LOCAL_PATH.match, urls)),
    }
    return {name: value for name, value in fields.items() if value}
