"""Creates the OpenSearch client, and translates its exceptions."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from indexer.settings import IndexSettings
from indexer.util.errors import FormicaryError, UnavailableError

try:
    from opensearchpy import OpenSearch, RequestError, TransportError
    from opensearchpy.helpers import streaming_bulk
except ImportError:
    raise FormicaryError(
        "Install Formicary with its `opensearch` extra to use OpenSearch."
    ) from None

__all__ = [
    "SEARCH_TIMEOUT_SECONDS",
    "OpenSearch",
    "RequestError",
    "create_opensearch_client",
    "streaming_bulk",
    "translate_opensearch_errors",
]

# A search fails over to the next node after this timeout. Writes get a longer one.
SEARCH_TIMEOUT_SECONDS, _TIMEOUT_SECONDS = 8, 60


def create_opensearch_client(
    settings: IndexSettings, timeout: float = _TIMEOUT_SECONDS
) -> OpenSearch:
    """Return a client for `settings.urls`, with any credentials from the environment.

    A request fails over to the next node if one does not respond within `timeout` seconds. The
    failed node is retried later.
    """
    # The client logs a traceback for each failed attempt, even if a retry succeeds.
    logging.getLogger("opensearch").setLevel(logging.ERROR)
    user, password = (
        os.environ.get("OPENSEARCH_USERNAME"),
        os.environ.get("OPENSEARCH_PASSWORD", ""),
    )
    return OpenSearch(
        settings.urls,
        http_auth=(user, password) if user else None,
        verify_certs=True,
        timeout=timeout,
        retry_on_timeout=True,
        max_retries=len(settings.urls),
    )


@contextmanager
def translate_opensearch_errors(settings: IndexSettings) -> Iterator[None]:
    """Convert a TransportError in the block to a FormicaryError or an UnavailableError."""
    try:
        yield
    except TransportError as error:
        cluster_name, status = f"OpenSearch at {', '.join(settings.urls)}", error.status_code
        if not isinstance(status, int):
            raise UnavailableError(f"Cannot reach {cluster_name}: {error.error}") from None
        if status in (401, 403):
            hint = "Set OPENSEARCH_USERNAME and OPENSEARCH_PASSWORD."
            raise UnavailableError(f"{cluster_name} refused access ({status}). {hint}") from None
        if re.search("too_many_(nested_)?clauses|maxClauseCount", str(error.info)):
            raise FormicaryError("The query has too many words for OpenSearch.") from None
        if error.error == "search_phase_execution_exception" and status != 400:
            raise UnavailableError(
                f"Some shards of {settings.name} failed on {cluster_name}."
            ) from None
        error_class = FormicaryError if status == 400 else UnavailableError
        raise error_class(f"{cluster_name} failed: {error}") from None
