"""Encodes search results and other tables as CSV."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

from search.responses import OTHER_LABEL, Answer, Cluster

_FORMULA_PREFIXES = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def export_results_csv(response: Answer, offset: int = 0, cluster_label: str = "") -> bytes:
    """Return CSV with a row for each result and each of its top-level clusters.

    If `cluster_label` is given, only the cluster or subcluster with that label is used. Ranks
    start at `offset` + 1.
    """
    clusters = response.clusters
    if cluster_label:
        clusters = [
            cluster
            for cluster in _walk_clusters(clusters)
            if cluster.label.casefold() == cluster_label.casefold()
        ]
    # For each result, the (label, membership) pair of each of its clusters.
    assignments: list[list[tuple[str, float | str]]] = [[] for _ in response.results]
    for cluster in clusters:
        for member in cluster.members:
            assignments[member.index].append((cluster.label, member.membership))
    unassigned = (OTHER_LABEL if response.clusters or response.other else "", "")
    rows = (
        [rank, result.id, result.url, result.title, result.snippet, result.score, *pair]
        for rank, (result, pairs) in enumerate(
            zip(response.results, assignments, strict=True), offset + 1
        )
        for pair in pairs or [unassigned]
    )
    return encode_csv(
        ["rank", "id", "url", "title", "snippet", "score", "cluster", "membership"], rows
    )


def _walk_clusters(clusters: list[Cluster]) -> Iterator[Cluster]:
    """Yield `clusters` and their descendants in preorder."""
    for cluster in clusters:
        yield cluster
        yield from _walk_clusters(cluster.subclusters)


def encode_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """Encode `header` and `rows` as UTF-8 CSV that is safe to open in a spreadsheet program."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(header)
    writer.writerows(map(_escape_formula, row) for row in rows)
    # Excel detects UTF-8 only if the file starts with a byte order mark.
    return buffer.getvalue().encode("utf-8-sig", "replace")


def _escape_formula(cell: object) -> object:
    """Prefix an apostrophe to `cell` if a spreadsheet would evaluate it (CSV injection)."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_PREFIXES)
    return f"'{cell}" if is_formula else cell
