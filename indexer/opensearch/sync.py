"""Synchronizes an OpenSearch index with the local page store.

A local SQLite database, the ledger, records the documents that OpenSearch has acknowledged. Pages
that it does not list are sent in the next run, so a failure loses nothing. Documents that other
machines sent are never modified.
"""

import sqlite3
import uuid
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from indexer.analysis.languages import ANALYSIS_VERSION
from indexer.analysis.pages import (
    detect_collection_languages,
    iter_page_batches,
    sample_fingerprints,
)
from indexer.opensearch.connection import (
    OpenSearch,
    RequestError,
    create_opensearch_client,
    streaming_bulk,
    translate_opensearch_errors,
)
from indexer.opensearch.mapping import (
    ADDED_FIELDS,
    FORMAT_VERSION,
    INDEX_DEFINITION,
    build_documents,
    compute_document_id,
)
from indexer.settings import IndexSettings
from indexer.store.pages import PageStore
from indexer.util.digest import compute_digest
from indexer.util.errors import FormicaryError, UnavailableError
from indexer.util.progress import ProgressCallback

_MAX_RETRIES, _INITIAL_BACKOFF_SECONDS = 6, 1


def sync_opensearch_index(
    store: PageStore,
    directory: Path,
    settings: IndexSettings,
    progress: ProgressCallback,
    rebuild: bool,
) -> None:
    """Send the new and changed pages of `store` to OpenSearch, and delete the removed ones.

    The ledger is kept in `directory`. If `rebuild` is set, every page is sent again.
    """
    client = create_opensearch_client(settings)
    try:
        with translate_opensearch_errors(settings):
            path = directory / f"opensearch-{_prepare_index(client, settings.name)}.sqlite"
            directory.mkdir(exist_ok=True)
            with closing(sqlite3.connect(path)) as ledger:
                _Synchronizer(client, settings.name, ledger).sync_store(store, progress, rebuild)
    except (sqlite3.Error, OSError) as error:
        raise FormicaryError(
            f"Cannot write the OpenSearch ledger in {directory}: {error}."
        ) from None


def _prepare_index(client: OpenSearch, name: str) -> str:
    """Create the index `name` if it is missing, and return the id of its ledger.

    The id changes when the index is recreated or restored from a snapshot.
    """
    if not client.indices.exists(index=name):
        try:
            client.indices.create(index=name, body=INDEX_DEFINITION)
        except RequestError as error:
            if error.error != "resource_already_exists_exception":  # a concurrent client created it
                raise
    (index,) = client.indices.get(index=name).values()
    if index["mappings"].get("_meta", {}).get("formicary") != FORMAT_VERSION:
        raise FormicaryError(
            f"The OpenSearch index {name} was not made by this Formicary, and is left alone. "
            "Choose another `name`, or search it read-only by giving its `fields`."
        )
    if ADDED_FIELDS.keys() - index["mappings"]["properties"].keys():
        client.indices.put_mapping(index=name, body={"properties": ADDED_FIELDS})
    settings = index["settings"]["index"]
    # Restoring over an existing index keeps its UUID, but gives it a new history UUID.
    return str(settings.get("history", {}).get("uuid") or settings["uuid"])


class _Synchronizer:
    def __init__(self, client: OpenSearch, name: str, ledger: sqlite3.Connection) -> None:
        self._client, self._index_name, self._ledger = client, name, ledger
        ledger.execute("PRAGMA secure_delete = ON")
        ledger.execute("CREATE TABLE IF NOT EXISTS sent (id TEXT PRIMARY KEY, fingerprint INTEGER)")

    def sync_store(self, store: PageStore, progress: ProgressCallback, rebuild: bool) -> None:
        """Send the pages that the ledger lacks, or all if `rebuild`, and delete obsolete ones."""
        fingerprints, run_id, sent_count = store.list_fingerprints(), uuid.uuid4().hex, 0
        languages = detect_collection_languages(store.iter_pages(sample_fingerprints(fingerprints)))
        # A document also depends on these values, so they are part of its version in the ledger.
        private_sites = store.sites.list_private_sites()
        store_id = store.get_id()
        context_digest = compute_digest(ANALYSIS_VERSION, languages, private_sites, store_id)
        # Until one run has sent everything, the index may hold pages that the ledger does not list.
        rebuild = rebuild or not self._ledger.execute("PRAGMA user_version").fetchone()[0]
        versions = [fingerprint ^ context_digest for fingerprint in fingerprints]
        sent_versions = {
            version for (version,) in self._ledger.execute("SELECT fingerprint FROM sent")
        }
        unsent_versions = [
            version for version in versions if rebuild or version not in sent_versions
        ]
        for pages in iter_page_batches(
            store.iter_pages(version ^ context_digest for version in unsent_versions)
        ):
            keys = list(map(compute_document_id, pages))
            # Record the keys as unconfirmed first, so that a document that is accepted just before
            # the process is killed can still be deleted.
            self._write_ledger("REPLACE INTO sent VALUES (?, NULL)", ((key,) for key in keys))
            documents = zip(keys, build_documents(pages, languages, private_sites), strict=True)
            self._send_bulk(
                {"_id": key, "_source": document | {"run": run_id, "store": store_id}}
                for key, document in documents
            )
            batch_versions = unsent_versions[sent_count : sent_count + len(pages)]
            self._write_ledger(
                "REPLACE INTO sent VALUES (?, ?)", zip(keys, batch_versions, strict=True)
            )
            sent_count += len(pages)
            progress("Sending to OpenSearch", sent_count, len(unsent_versions))

        current_versions = set(versions)
        obsolete_keys = [
            key
            for key, fingerprint in self._ledger.execute("SELECT * FROM sent")
            if fingerprint not in current_versions
        ]
        self._send_bulk({"_op_type": "delete", "_id": key} for key in obsolete_keys)
        self._write_ledger("DELETE FROM sent WHERE id = ?", ((key,) for key in obsolete_keys))
        self._client.indices.refresh(index=self._index_name)
        if rebuild:
            self._delete_orphans(store, run_id)
            self._ledger.execute("PRAGMA user_version = 1")

    def _delete_orphans(self, store: PageStore, run_id: str) -> None:
        """Delete the documents of `store`, or of its sites, that the run `run_id` did not send."""
        owner_clauses = [
            {"term": {"store": store.get_id()}},
            {"terms": {"seed": list(store.sites.get_rows())}},
        ]
        orphan_query = {
            "bool": {
                "filter": {"bool": {"should": owner_clauses}},
                "must_not": {"term": {"run": run_id}},
            }
        }
        self._client.delete_by_query(
            index=self._index_name, body={"query": orphan_query}, refresh=True
        )

    def _send_bulk(self, actions: Iterator[dict[str, Any]]) -> None:
        """Send `actions` through the bulk API, retrying HTTP 429 with exponential backoff.

        Raise UnavailableError for any other failure, except the deletion of a missing document.
        """
        for is_accepted, item in streaming_bulk(
            self._client,
            actions,
            index=self._index_name,
            max_retries=_MAX_RETRIES,
            initial_backoff=_INITIAL_BACKOFF_SECONDS,
            raise_on_error=False,
        ):
            ((action, result),) = item.items()
            if not is_accepted and (action, result["status"]) != ("delete", 404):
                raise UnavailableError(
                    f"OpenSearch refused a page ({result['status']}): {result.get('error')}. "
                    "It stays in the store, and is sent again at the next run."
                )

    def _write_ledger(self, statement: str, rows: Iterable[tuple[object, ...]]) -> None:
        """Execute `statement` for each of `rows` in one ledger transaction."""
        with self._ledger:
            self._ledger.executemany(statement, rows)
