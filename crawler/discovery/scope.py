"""Decides which URLs belong to a site: those on its seed's host and port, in its directory."""

import os
import re
from collections.abc import Iterable
from pathlib import Path, PurePath
from urllib.parse import urlsplit

from crawler.settings import Site, normalize_seed_url
from indexer.extract.media_types import (
    MEDIA_TYPE_BY_EXTENSION,
    MISSING_OFFICE_EXTRA_REASON,
    OFFICE_MEDIA_TYPES,
    has_office_extra,
)
from indexer.util.file_urls import build_file_url, split_file_url, unquote_path
from indexer.util.urls import (
    FILE_SCHEME,
    get_directory_url,
    get_root_url,
    normalize_url,
    strip_query,
    strip_scheme,
)

_EXCLUDED, _NOT_INCLUDED = PATTERN_REJECTION_REASONS = (
    "matches `exclude`",
    "does not match `include`",
)
_NON_DOCUMENT_EXTENSION = re.compile(
    r"\.(7z|apk|avif?|bin|bmp|bz2|css|deb|dmg|doc|eot|epub|exe|flac|gif|gz|ico|iso|jar|jpe?g"
    r"|m4[av]|mkv|mov|mp[34]|msi|ogg|[ot]tf|png|ppt|rar|rpm|svgz?|tar|tgz|tiff?|wasm|wav"
    r"|web[mp]|whl|woff2?|xls|xz|zip|zst)$",
    re.IGNORECASE,
)


def is_same_site(source: str, target: str) -> bool:
    """Return whether the URLs `source` and `target` are on the same site.

    Their hosts must be equal apart from a `www.` prefix. They must also have the same scheme and
    port, unless `target` is an upgrade to https.
    """
    source_parts, target_parts = urlsplit(source), urlsplit(target)
    if str(source_parts.hostname).removeprefix("www.") != str(target_parts.hostname).removeprefix(
        "www."
    ):
        return False
    return (
        source_parts.port == target_parts.port
        if source_parts.scheme == target_parts.scheme
        else target_parts.scheme == "https"
    )


class Scope:
    """The URL prefix, `directory_url`, that bounds the crawl of `site`. `url in scope` tests it.

    `home` is the URL that `seed` leads to after redirects, and `links` are the links on that page.
    """

    def __init__(self, site: Site, seed: str, home: str, links: Iterable[str] = ()) -> None:
        self._patterns = UrlPatterns(site)
        self._render_prefixes = tuple(
            strip_scheme(normalize_url(normalize_seed_url(host)) or host).rstrip("/") + "/"
            for host in site.render_hosts
        )
        start_url = get_root_url(home) + strip_query(seed).removeprefix(get_root_url(seed))
        # `/docs` may be a directory or a page. It is a directory if a known URL is below it.
        is_directory = any(url.startswith(f"{start_url}/") for url in (home, *links))
        self.directory_url = (
            f"{start_url}/"
            if is_directory and not start_url.endswith("/")
            else get_directory_url(start_url)
        )

    def __contains__(self, url: str) -> bool:
        return url.startswith(self.directory_url) or f"{url}/" == self.directory_url

    def get_rejection_reason(self, url: str) -> str | None:
        """Return why the in-scope `url` must not be fetched, or None if it may be."""
        if _NON_DOCUMENT_EXTENSION.search(strip_query(url)):
            return "not a document"
        is_office = (
            MEDIA_TYPE_BY_EXTENSION.get(PurePath(strip_query(url)).suffix.lower())
            in OFFICE_MEDIA_TYPES
        )
        return self._patterns.get_rejection_reason(url) or (
            MISSING_OFFICE_EXTRA_REASON if is_office and not has_office_extra() else None
        )

    def matches_render_hosts(self, url: str) -> bool:
        """Return whether `url` is under one of the site's `render_hosts`."""
        return f"{strip_scheme(strip_query(url))}/".startswith(self._render_prefixes)


class UrlPatterns:
    """The compiled `include` and `exclude` regular expressions of a site.

    They are matched against the whole URL of a web page, and against the path of a file within its
    crawled directory.
    """

    def __init__(self, site: Site) -> None:
        self._site = site
        self._include = [re.compile(pattern) for pattern in site.include]
        self._exclude = [re.compile(pattern) for pattern in site.exclude]

    def get_rejection_reason(self, url: str) -> str | None:
        """Return why `exclude` or `include` rejects `url`, or None if neither does."""
        if reason := self.get_exclusion_reason(url):
            return reason
        if self._include and not any(
            pattern.search(_get_match_target(url)) for pattern in self._include
        ):
            return _NOT_INCLUDED
        return None

    def get_page_rejection_reason(self, url: str, is_home: bool = False) -> str | None:
        """Return why the page at `url` must not be in the results, or None if it may be.

        A home page need not match `include`. A symbolic link is also judged by its target.
        """
        reason = self.get_exclusion_reason(url) if is_home else self.get_rejection_reason(url)
        if reason or not self._site.path or not (self._include or self._exclude):
            return reason
        path = Path(self._site.path, unquote_path(split_file_url(url)[1]))
        if not path.is_symlink():
            return None
        target = os.path.relpath(os.path.realpath(path), os.path.realpath(self._site.path))
        return self.get_rejection_reason(build_file_url(self._site.url, Path(target)))

    def get_exclusion_reason(self, url: str) -> str | None:
        """Return the rejection reason if `url` matches `exclude`, or else None."""
        return (
            _EXCLUDED
            if any(pattern.search(_get_match_target(url)) for pattern in self._exclude)
            else None
        )


def _get_match_target(url: str) -> str:
    """Return the text that patterns are matched against: `url`, or a file's path in its site."""
    return f"/{unquote_path(split_file_url(url)[1])}" if url.startswith(FILE_SCHEME) else url
