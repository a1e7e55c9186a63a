"""Groups page views into sessions (Nasraoui et al. 1999, section 2.1)."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from clustering.partition import Array
from weblogs.reading import PageViews


@dataclass(frozen=True)
class Sessions:
    """A binary session-by-URL matrix, in which identical sessions share one row.

    `counts` has the number of sessions in each row, and `urls` the URL of each column. Rows and
    columns are sorted, so that results do not depend on the order of the files.
    """

    visited: csr_array  # (distinct sessions, URLs) of 0 and 1
    counts: Array
    urls: list[str]


def build_sessions(views: PageViews, pages: list[tuple[str, str]], gap_seconds: float) -> Sessions:
    """Return the binary session-by-URL matrix of `views`, with identical sessions merged.

    A visitor's session ends at a gap longer than `gap_seconds`.
    `pages` has the (host, path) of each page id. URLs include the host only if there are several.
    """
    visitors, times = np.asarray(views.visitors), np.asarray(views.times)
    order = np.lexsort((times, visitors))
    is_session_start = (np.diff(visitors[order], prepend=-1) != 0) | (
        np.diff(times[order], prepend=0) > gap_seconds
    )

    viewed_pages, inverse = np.unique(np.asarray(views.pages)[order], return_inverse=True)
    has_several_hosts = len({pages[page][0] for page in viewed_pages} - {""}) > 1
    names = ["".join(pages[page]) if has_several_hosts else pages[page][1] for page in viewed_pages]
    urls = sorted(set(names))
    column_by_url = {url: column for column, url in enumerate(urls)}
    columns = np.array([column_by_url[name] for name in names], np.int32)[inverse]

    ones = np.ones(len(order), np.float32)
    visited = csr_array(
        (ones, (np.cumsum(is_session_start) - 1, columns)), (is_session_start.sum(), len(urls))
    )
    visited.data[:] = 1
    rows = [
        visited.indices[start:end].tobytes() for start, end in pairwise(visited.indptr.tolist())
    ]
    counts, index_by_row = Counter(rows), {row: index for index, row in enumerate(rows)}
    distinct = sorted(counts)
    return Sessions(
        visited[np.array([index_by_row[row] for row in distinct], int)],
        np.array([counts[row] for row in distinct], int),
        urls,
    )
