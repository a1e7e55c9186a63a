from math import sqrt

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from weblogs.similarity import SessionSimilarity, strip_site_roots


def compute_similarities(sessions, references):
    urls = sorted(set().union(*sessions, *references))
    rows, columns = (
        csr_array(np.array([[url in session for url in urls] for session in side], np.float32))
        for side in (sessions, references)
    )
    return SessionSimilarity(urls, columns)(rows)


def test_similarity_matches_the_examples_in_the_paper():
    similarity = compute_similarities(
        [{"/courses/cecs345"}], [{"/courses/cecs343"}, {"/research/grants"}]
    )
    assert similarity.tolist() == [[1, 0]]


def compute_reference_similarity(session, other_session):
    """Return the similarity of two sets of URLs, computed directly from the paper's equations."""

    def compute_url_similarity(a, b):
        p, q = (tuple(filter(None, url.split("/"))) for url in (a, b))
        shared = sum(p[:n] == q[:n] for n in range(1, min(len(p), len(q)) + 1))
        return min(1, shared / max(1, max(len(p), len(q)) - 1))  # eq. 2

    cosine = len(session & other_session) / (sqrt(len(session)) * sqrt(len(other_session)))  # eq. 1
    structural = sum(compute_url_similarity(a, b) for a in session for b in other_session) / (
        len(session) * len(other_session)
    )  # eq. 3
    return max(cosine, structural)  # eq. 4


urls = st.lists(st.sampled_from("ab"), max_size=6).map(lambda segments: "/" + "/".join(segments))
sessions = st.lists(st.sets(urls, min_size=1, max_size=5), min_size=1, max_size=5)


@given(sessions, sessions)
def test_sparse_similarity_equals_the_reference_implementation(rows, columns):
    expected = np.array(
        [[compute_reference_similarity(row, column) for column in columns] for row in rows]
    )
    assert compute_similarities(rows, columns) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("view_counts", "expected"),
    [
        ({"/a/x": 8, "/a/y": 8, "/b/z": 4}, ["a/x", "a/y", "b/z"]),
        ({"/": 1, "/en": 1, "/en/a/x": 9, "/en/b": 9}, ["", "", "a/x", "b"]),
        (
            {"a.org/en/x": 1, "a.org/en/y": 1, "b.org/x": 1, "b.org/y": 1},
            ["a.org/x", "a.org/y", "b.org/x", "b.org/y"],
        ),
        (
            {"a.org/x": 50, "a.org/y": 50, "b.org/x": 1, "b.org/y": 1},
            ["x", "y", "b.org/x", "b.org/y"],
        ),
    ],
)
def test_only_a_prefix_of_nearly_all_views_is_stripped(view_counts, expected):
    assert strip_site_roots(list(view_counts), np.array(list(view_counts.values()))) == expected
