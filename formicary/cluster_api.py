"""Clusters documents without an index, such as the results of another search engine."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from indexer.extract.records.columns import Columns, Row
from indexer.extract.records.files import read_rows
from indexer.util.errors import FormicaryError
from indexer.util.progress import ProgressCallback, ignore_progress
from search.clusters.external import (
    ExternalDocument,
    build_result_set,
    convert_documents,
    convert_row,
)
from search.clusters.hierarchy import cluster_results
from search.responses import Clusters
from search.settings import SearchSettings

#: A larger input is clustered as a collection, into broad topics, instead of as a result set.
MAX_RESULT_SET_SIZE = 500
_PROGRESS_INTERVAL_ROWS = 1_000


class FileDocument(ExternalDocument, frozen=True):
    """A document that was read from a file of records, with the `id` of its row."""

    id: str = ""


def cluster(
    documents: Iterable[Mapping[str, Any] | ExternalDocument],
    query: str = "",
    algorithm: str = "",
    *,
    parameters: dict[str, float] | None = None,
    subclusters: bool = False,
    model: str = "",
    progress: ProgressCallback = ignore_progress,
) -> Clusters:
    """Group documents into labeled, possibly overlapping clusters. No index is needed.

    Up to 500 documents are clustered like the results of a query. A larger input is treated as a
    collection, and is divided into broad topics.

    Parameters
    ----------
    documents : iterable of mappings
        Each may have a `title`, a `snippet` and a `url`. Other field names, such as `text` or
        `link`, are recognized like the columns of a file of records.
    query : str, default=""
        The query that retrieved the documents. Giving it prevents its words, which they all share,
        from making them similar.
    algorithm : str, default=""
        The name of the clustering algorithm. If empty, "hybrid" is used.
    parameters : dict of str to float, optional
        Values for the algorithm's parameters, which docs/clustering.md lists.
    subclusters : bool, default=False
        Whether to split large clusters into subclusters.
    model : str, default=""
        The name or directory of an embedding model. If given, embedding similarity is used in
        addition to term similarity.
    progress : callable, optional
        Called as `progress(stage, done, total)` for a large input. `total` may be None.

    Returns
    -------
    Clusters
        The `clusters`, whose members are indices into `documents`, and `other`, the indices of the
        documents that are in no cluster.

    Raises
    ------
    FormicaryError
        If a document, `algorithm` or `parameters` is invalid.

    Examples
    --------
    >>> titles = ["big cat fur", "big cat prey", "fast car engine", "fast car wheels", "jam"]
    >>> result = cluster({"title": title} for title in titles)
    >>> sorted(group.label for group in result.clusters), result.other
    (['Big cat', 'Fast car'], [4])
    """
    method = SearchSettings().build_method(algorithm, parameters)
    validated = convert_documents(documents)
    if len(validated) <= MAX_RESULT_SET_SIZE:
        return cluster_results(build_result_set(validated, query, model), method, subclusters)
    from search.topics.external import cluster_as_topics  # slow to import

    return cluster_as_topics(validated, query, method, subclusters, model, progress)


def read_documents(
    path: Path, encoding: str, columns: Columns, progress: ProgressCallback = ignore_progress
) -> list[FileDocument]:
    """Return one document for each row of the file of records at `path`.

    An invalid row raises FormicaryError, since skipping it would shift the indices of the rest.
    """
    documents = []
    for row in (row for row in read_rows(path, encoding, columns) if not row.is_outside_table):
        documents.append(_convert_row_to_document(row, path))
        if not len(documents) % _PROGRESS_INTERVAL_ROWS:
            progress("Reading", len(documents), None)
    if documents and not any(document.title or document.snippet for document in documents):
        raise FormicaryError(f"{path} has no title, snippet or text in any row.")
    return documents


def _convert_row_to_document(row: Row, path: Path) -> FileDocument:
    try:
        document = convert_row(row)
    except ValueError as error:
        raise FormicaryError(f"{path}, {row.location}: {error}.") from None
    return FileDocument(document.title, document.snippet, document.url, row.values["id"])
