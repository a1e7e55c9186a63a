"""The web UI's access to the config and the page store. Slow work is left to the scheduler."""

import os
import threading
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from math import inf
from pathlib import Path
from typing import BinaryIO

from crawler import site_list
from crawler.lookup import lookup_url
from formicary.collection import Formicary
from formicary.config import Config
from formicary.data_directory import DataDirectory
from formicary.directories import FileLocator
from formicary.live_config import LiveConfig
from formicary.recrawl_process import get_scheduler_error
from formicary.site_forms import build_form_fields, parse_form_fields
from formicary.withdrawals import WithdrawalFilter, apply_site_settings
from indexer.store.pages import PageStore
from indexer.store.site_state import UrlLookupResult
from indexer.util.errors import FieldsError, FormicaryError
from indexer.util.urls import get_site_facet_value, get_url_origin
from webui.query_log import QueryLog

_DEFAULT_CONFIG = Config()
_DIRECTORY_NOT_ALLOWED = "Add a directory in `config.yaml`, or with `formicary crawl DIRECTORY`."
_ORIGINS_TTL_SECONDS = 2


class WebBackend:
    """Implements the web UI's backend protocol for the config file at `config_path`."""

    def __init__(self, config_path: Path | None, runtime_directory: Path) -> None:
        self._live_config = LiveConfig(config_path, runtime_directory)
        collection = self._live_config.get_collection()
        self.engine, self.profiles_path = collection.engine, collection.profiles_path
        self._data_directory = DataDirectory(collection.data_dir)
        self.web, self.query_log = self._config.web, QueryLog(self._data_directory.query_log_path)
        self._file_locator = FileLocator(
            self._data_directory.store_path, lambda: self._config.sites
        )
        self._origins_cache: tuple[float, set[str]] = (-inf, set())
        self._withdrawal_filter = WithdrawalFilter(self._data_directory, self.engine)
        self._applied_sites, self._apply_lock = self._config.sites, threading.Lock()

    @property
    def collection(self) -> Formicary:
        return self._live_config.get_collection()

    def refresh_state(self) -> None:
        """Apply changes of the config file and the page store to `web` and to the engine."""
        config = self._config
        self.engine.settings, self.web = config.search, config.web
        # The scheduler process reports these failures, and a full disk must not stop searches.
        with suppress(FormicaryError, OSError):
            self._apply_site_settings()
            self._withdrawal_filter.update_restriction()

    def _apply_site_settings(self) -> None:
        """Apply a change to `sites` now, since the scheduler process may be busy for minutes."""
        with self._apply_lock:
            collection = self.collection
            if collection.config and collection.config.sites != self._applied_sites:
                self._applied_sites = collection.config.sites
                if (
                    collection.store_path == self._data_directory.store_path
                    and self._data_directory.store_path.exists()
                ):
                    apply_site_settings(self._data_directory, self._applied_sites)

    def get_warnings(self) -> list[str]:
        """Return the errors that currently prevent crawling, from the config or the scheduler."""
        if error := self._live_config.error:
            return [
                "The config file cannot be used, so its last valid version applies and nothing is "
                f"crawled. {error}"
            ]
        return list(filter(None, [get_scheduler_error(self._data_directory)]))

    def is_private(self) -> bool:
        """Return whether searching needs a token, because some pages are private.

        The privacy marker and the config are checked too, since the index is updated after them.
        """
        if os.access(self._data_directory.privacy_marker, os.F_OK) or self.engine.is_private():
            return True
        private_urls = [site.url for site in self._config.sites if not site.is_public]
        if not (private_urls and self._data_directory.store_path.exists()):
            return False
        with PageStore(self._data_directory.store_path) as store:
            return any(map(store.crawls.count_pages, private_urls))

    def get_public_origins(self) -> set[str]:
        """Return the origins of the public sites, which may call the API from a browser."""
        if time.monotonic() - self._origins_cache[0] > _ORIGINS_TTL_SECONDS:
            seeds = [site.url for site in self._config.sites if site.is_public]
            if self._data_directory.store_path.exists():
                with PageStore(self._data_directory.store_path) as store:
                    seeds += store.sites.list_public_urls()
            self._origins_cache = time.monotonic(), set(filter(None, map(get_url_origin, seeds)))
        return self._origins_cache[1]

    def resolve_file_url(self, address: str, served_at: Callable[[str], str]) -> str:
        """Return the URL of the file with the page id `address`. `served_at` may build it."""
        return self._file_locator.resolve_url(address, served_at)

    def open_file(self, address: str) -> BinaryIO:
        """Open the file with the page id `address`, or raise OSError if it may not be served."""
        return self._file_locator.open_file(address, allow_private=self.is_private())

    def get_site_fields(self, url: str) -> dict[str, str]:
        """Return the form's field values for the stored site at `url`."""
        with PageStore(self._data_directory.store_path) as store:
            return build_form_fields(site_list.load_all_sites(store, self._config.sites)[url])

    def save_site(self, fields: Mapping[str, str], replacing: str = "") -> str:
        """Add the site in the form's `fields`, or update the site `replacing`. Return its URL.

        Raise FieldsError for invalid fields.
        """
        if self._config.index.fields:
            raise FormicaryError("The index is read-only, because the config gives its `fields`.")
        site, used_names = parse_form_fields(fields), set[str]()
        if site.path and site.url != replacing:  # a token must not expose arbitrary server files
            raise FieldsError({"url": _DIRECTORY_NOT_ALLOWED})
        with suppress(FormicaryError):
            titles = self.engine.get_site_names().items()
            used_names = {
                name.casefold()
                for facet_value, name in titles
                if facet_value != get_site_facet_value(replacing)
            }
        if site.name.casefold() in used_names:
            raise FieldsError({"name": "Another site has this name."})
        self._data_directory.create_directories()
        with PageStore(self._data_directory.store_path) as store, store.open_transaction():
            url = site_list.save_site(store, self._config.sites, site, replacing)
            private = store.sites.list_private_sites()
        self._data_directory.request_index_update(is_private=bool(private))
        return url

    def request_removal(self, url: str) -> None:
        """Mark the site at `url` for deletion by the scheduler, unless it is in the config file."""
        with PageStore(self._data_directory.store_path) as store:
            site_list.check_removable(store, url)
            store.crawls.request_removal(url)
        self._data_directory.request_index_update()

    def check_url(self, address: str) -> UrlLookupResult:
        """Return why the URL or path `address` is, or is not, in the search results."""
        if not self._data_directory.store_path.exists():
            raise FieldsError({"address": "There is no site yet."})
        with PageStore(self._data_directory.store_path) as store:
            sites = site_list.load_all_sites(store, self._config.sites)
            return lookup_url(store, list(sites.values()), address.strip())

    def find_linking_pages(self, site: str, urls: Collection[str]) -> dict[str, list[str]]:
        """Map each of `urls` to the pages of `site` that linked to it in the last crawl."""
        referrers: dict[str, list[str]] = {url: [] for url in urls}
        with PageStore(self._data_directory.store_path) as store:
            for source, targets in store.get_visits(site).get_links().items():
                for target in referrers.keys() & targets:
                    referrers[target].append(source)
        return referrers

    @property
    def _config(self) -> Config:
        return self.collection.config or _DEFAULT_CONFIG
