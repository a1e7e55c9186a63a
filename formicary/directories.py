"""Maps the page ids of files in crawled directories to URLs and to open files."""

import time
from collections.abc import Callable, Sequence
from math import inf
from pathlib import Path
from typing import BinaryIO

from crawler import site_list
from crawler.discovery.scope import UrlPatterns
from crawler.settings import Site
from indexer.store.pages import PageStore
from indexer.util.file_urls import open_file_under_root, split_file_url, unquote_path
from indexer.util.urls import get_site_facet_value

_CACHE_TTL_SECONDS = 1


class FileLocator:
    """Resolves the page ids of files, using the directory sites in the store at `store_path`."""

    def __init__(
        self, store_path: Path, get_configured_sites: Callable[[], Sequence[Site]]
    ) -> None:
        self._store_path, self._get_configured_sites = store_path, get_configured_sites
        self._site_cache: tuple[float, dict[str, Site]] = (-inf, {})

    def resolve_url(
        self, page_id: str, build_download_url: Callable[[str], str] | None = None
    ) -> str:
        """Return the URL at which the file `page_id` opens, or `page_id` if its site is unknown.

        The URL is under the site's `base_url` if it has one. Otherwise it comes from
        `build_download_url` if that is given, or else it is a file: URL.
        """
        name, relative_url = split_file_url(page_id)
        if not (site := self._find_site(name)):
            return page_id
        if site.base_url:
            return f"{site.base_url.rstrip('/')}/{relative_url}"
        if build_download_url:
            return build_download_url(f"{name}/{relative_url}")
        return site.url + relative_url

    def open_file(self, page_id: str, allow_private: bool) -> BinaryIO:
        """Open the file `page_id` for reading.

        Raise OSError unless it is in the search results, and its site is public or `allow_private`
        is set.
        """
        name, relative_url = split_file_url(page_id)
        if (site := self._find_site(name)) and (site.is_public or allow_private):
            with PageStore(self._store_path) as page_store:
                is_present = page_store.get_site_pages(site.url).is_present(page_id)
                if is_present and not UrlPatterns(site).get_page_rejection_reason(page_id):
                    return open_file_under_root(Path(site.path), unquote_path(relative_url))
        raise FileNotFoundError(page_id)

    def _find_site(self, name: str) -> Site | None:
        """Return the directory site whose page ids have `name`, from a short-lived cache."""
        cached_at, sites = self._site_cache
        if (
            name not in sites or time.monotonic() - cached_at > _CACHE_TTL_SECONDS
        ) and self._store_path.exists():
            with PageStore(self._store_path) as page_store:
                all_sites = site_list.load_all_sites(page_store, self._get_configured_sites())
            sites = {
                get_site_facet_value(site.url): site for site in all_sites.values() if site.path
            }
            self._site_cache = time.monotonic(), sites
        return sites.get(name)
