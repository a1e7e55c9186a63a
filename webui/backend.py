"""The interfaces through which the web UI calls the `formicary` package, which it cannot import."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import BinaryIO, Protocol

from indexer.store.site_state import LogEntry, SiteState, UrlLookupResult
from search.backends.base import SearchBackend
from webui.query_log import QueryLog
from webui.settings import WebSettings


class CrawlManager(Protocol):
    """The methods of `Formicary` that report on crawls and control them."""

    def sites(self) -> list[SiteState]: ...
    def crawl_log(self, site: str, outcome: str, limit: int, offset: int) -> list[LogEntry]: ...
    def request_recrawl(self, site: str, *, accept_removals: bool = False) -> None: ...
    def request_stop(self, site: str) -> None: ...


class Backend(Protocol):
    """The search engine, settings and site operations that the views use."""

    engine: SearchBackend
    profiles_path: Path
    query_log: QueryLog
    web: WebSettings

    @property
    def collection(self) -> CrawlManager: ...

    def refresh_state(self) -> None:
        """Update `web` and `engine` from the config file and the page store."""

    def get_warnings(self) -> list[str]:
        """Return the reasons why sites are not being crawled, or an empty list."""

    def is_private(self) -> bool:
        """Return whether searching requires a token, because a private site has pages."""

    def get_public_origins(self) -> Collection[str]:
        """Return the origins of the public sites."""

    def resolve_file_url(self, file_url: str, build_download_url: Callable[[str], str], /) -> str:
        """Return the HTTP URL that a result with `file_url` links to.

        `build_download_url` maps a file's path to its URL on this server. It is used if the
        file's site has no `base_url`.
        """

    def open_file(self, file_url: str, /) -> BinaryIO:
        """Open a crawled directory's file. Raise OSError unless it can appear in the results."""

    def get_site_fields(self, url: str, /) -> dict[str, str]:
        """Return the settings of the site at `url` as the values of the edit form's fields."""

    def save_site(self, fields: Mapping[str, str], replaced_url: str = "", /) -> str:
        """Add a site from form `fields`, or replace the site at `replaced_url`, and return its URL.

        Raise FieldsError if a field is invalid.
        """

    def request_removal(self, url: str, /) -> None:
        """Ask the recrawl process to delete the site at `url` and its pages."""

    def check_url(self, url: str, /) -> UrlLookupResult:
        """Report whether `url` is indexed and, if it is not, why."""

    def find_linking_pages(self, site_url: str, urls: Collection[str], /) -> dict[str, list[str]]:
        """Map each of `urls` to the pages of the site at `site_url` that link to it."""
