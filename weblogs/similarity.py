"""The similarity between sessions (Nasraoui et al. 1999, eq. 1 to 4)."""

from collections import Counter

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack

from clustering.partition import Array

MAX_DEPTH = 12  # deeper path segments are treated as one segment
#: A directory with this share of its host's page views is treated as the root of the site.
ROOT_SHARE = 0.9


def strip_site_roots(urls: list[str], view_counts: Array) -> list[str]:
    """Return `urls` relative to the root of their site, given the `view_counts` of each.

    Eq. 2 counts the directories that two URLs share, so a prefix such as /docs/2.4/en would make
    all URLs similar. A host with ROOT_SHARE of all page views is removed for the same reason.
    """
    # The first segment is the host, which is empty in a log of one site.
    paths = [tuple(url.split("/", MAX_DEPTH)) for url in urls]
    totals: Counter[tuple[str, ...]] = Counter()
    for path, view_count in zip(paths, view_counts.tolist(), strict=True):
        for depth in range(len(path) + 1):
            totals[path[:depth]] += view_count
    return [
        "/".join(
            segment
            for index, segment in enumerate(path)
            if totals[path[: index + 1]] < ROOT_SHARE * totals[path[: min(index, 1)]]
        )
        for path in paths
    ]


class SessionSimilarity:
    """Computes the similarity of any sessions to a fixed set of `references`.

    Both are binary matrices of shape (sessions, URLs).

    Eq. 3 sums eq. 2 over all pairs of URLs, which is too slow for a large site. But eq. 2 only
    counts the path prefixes that two URLs share down to a depth m, and divides by m, where m is the
    greater of the two URLs' depths. So for each m, the sum is a product of sparse URL-by-prefix
    matrices: the pairs in which both depths are at most m, minus those in which both are less.
    """

    def __init__(self, urls: list[str], references: csr_array) -> None:
        column_by_prefix: dict[tuple[str, ...], int] = {}
        rows, columns, depths = [], [], []
        for row, url in enumerate(urls):
            path = tuple(filter(None, url.strip("/").split("/", MAX_DEPTH)))
            depths.append(max(1, len(path) - 1))
            for length in range(1, len(path) + 1):
                rows.append(row)
                columns.append(column_by_prefix.setdefault(path[:length], len(column_by_prefix)))
        url_prefixes = csr_array(
            (np.ones(len(rows), np.float32), (rows, columns)), (len(urls), len(column_by_prefix))
        )
        url_depths, prefix_lengths = (
            np.array(depths),
            np.array([len(prefix) for prefix in column_by_prefix]),
        )

        blocks, factors = [], []
        for m in sorted(set(depths)):
            for is_selected, sign in ((url_depths <= m, 1), (url_depths < m, -1)):
                blocks.append(
                    diags_array(is_selected, dtype=np.float32)
                    @ url_prefixes[:, np.flatnonzero(prefix_lengths <= m)]
                )
                factors.append(np.full(blocks[-1].shape[1], sign / m, np.float32))
        features = hstack(blocks, "csr")

        # Only the features that some reference has can contribute to a product.
        reference_features = _normalize_rows(references, 1) @ features
        used_columns = np.unique(reference_features.indices)
        self._features = features[:, used_columns]
        self._reference_features = (
            reference_features[:, used_columns] * np.concatenate(factors)[used_columns]
        ).T.tocsr()
        self._reference_urls = _normalize_rows(references, 0.5).T.tocsr()

    def __call__(self, sessions: csr_array) -> Array:
        """Return the maximum of eq. 1 and eq. 3, in [0, 1], of shape (sessions, references)."""
        cosine = (_normalize_rows(sessions, 0.5) @ self._reference_urls).toarray()
        structural = (
            (_normalize_rows(sessions, 1) @ self._features) @ self._reference_features
        ).toarray()
        similarities: Array = np.maximum(cosine, structural)
        return similarities.clip(max=1)


def _normalize_rows(sessions: csr_array, power: float) -> csr_array:
    """Return `sessions` with each row divided by its number of URLs raised to `power`."""
    return csr_array(
        diags_array(np.diff(sessions.indptr) ** -float(power), dtype=np.float32) @ sessions
    )
