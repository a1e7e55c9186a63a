"""Hides withdrawn pages from searches at once, until the index has been updated without them."""

import threading
from collections.abc import Sequence

from crawler import site_list
from crawler.settings import Site
from formicary.data_directory import DataDirectory
from indexer.store.pages import PageStore
from search.backends.base import SearchBackend


def apply_site_settings(data_directory: DataDirectory, sites: Sequence[Site]) -> None:
    """Apply the configured `sites` to the page store, and mark the index as out of date."""
    with PageStore(data_directory.store_path) as store, data_directory.mark_unindexed_changes():
        if site_list.needs_sync(store, sites):
            site_list.sync_sites(store, sites)
        data_directory.request_index_update()


class WithdrawalFilter:
    """While the index is marked as out of date, restricts `engine` to the store's current pages."""

    def __init__(self, data_directory: DataDirectory, engine: SearchBackend) -> None:
        self._data_directory, self._engine = data_directory, engine
        self._marker_names: list[str] = []
        self._lock = threading.Lock()

    def update_restriction(self) -> None:
        """Update the engine's filter if the set of pending update requests has changed."""
        with self._lock:
            marker_names = self._data_directory.list_update_requests()
            if marker_names == self._marker_names:
                return
            if marker_names:
                with PageStore(self._data_directory.store_path) as store:
                    self._engine.restrict_to_ids(store.list_searchable_ids())
            else:
                self._engine.restrict_to_ids(None)
            self._marker_names = marker_names
