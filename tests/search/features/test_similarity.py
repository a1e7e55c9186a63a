"""Compare the similarity matrix and score smoothing with reference implementations in loops."""

import random
from collections import Counter
from itertools import pairwise
from math import log, sqrt

import numpy as np
import pytest

from search.clusters.external import ExternalDocument, build_result_set
from search.features.term_weights import TermWeights
from search.ranking.rerank import smooth_scores

WORDS = [f"w{n}" for n in range(400)]
FREQUENCIES = [1 / n for n in range(1, 401)]


def compute_reference_cosines(vectors):
    """Return pairwise cosines, downweighting terms that over half of `vectors` have."""
    count, document_frequencies = (
        len(vectors),
        Counter(term for vector in vectors for term in vector),
    )
    units = []
    for vector in vectors:
        penalized = {
            t: w * min(1, 2 * (count + 1 - document_frequencies[t]) / (count + 1))
            for t, w in vector.items()
        }
        length = sqrt(sum(weight**2 for weight in penalized.values()))
        units.append({term: weight / length for term, weight in penalized.items()})
    return np.array([[sum(w * b.get(t, 0) for t, w in a.items()) for b in units] for a in units])


def build_snippet_vector(lines):
    words = [(word, number) for number, line in enumerate(lines) for word in line]
    salience = [0 if w == "jaguar" else max(1 - n / 100, 0.5) for n, (w, _) in enumerate(words)]
    counts = Counter()
    for (word, _), weight in zip(words, salience, strict=True):
        counts[word] += weight
    for n, ((left, line), (right, next_line)) in enumerate(pairwise(words)):
        if line == next_line and (left == "jaguar") != (right == "jaguar"):
            counts[left, right] += salience[n] + salience[n + 1]
    return {term: min(count, 1) + log(max(count, 1)) for term, count in counts.items() if count}


@pytest.mark.parametrize("seed", range(5))
def test_raw_similarity_uses_position_weights_query_bigrams_and_hosts(seed):
    rng = random.Random(seed)

    def make_line(length):
        return rng.choices(["jaguar", *WORDS], [0.5, *FREQUENCIES], k=length)

    results = [[make_line(5), make_line(rng.randint(10, 80)), [f"host{n % 4}"]] for n in range(12)]
    documents = [
        ExternalDocument(" ".join(title), " ".join(text), f"https://www.{host}.org/")
        for title, text, (host,) in results
    ]
    expected = compute_reference_cosines([build_snippet_vector(lines) for lines in results])
    assert build_result_set(documents, "jaguar").similarity.by_terms == pytest.approx(
        expected, abs=1e-5
    )


def test_page_similarity_uses_tf_idf_without_query_terms(indexed):
    rng = random.Random(0)
    pages = [Counter(rng.choices(WORDS, FREQUENCIES, k=60)) for _ in range(30)]
    frequency = Counter(word for page in pages for word in page)

    def compute_weight(word, count):
        idf = log((len(pages) + 1) / frequency[word])
        return (1 + log(count)) * sqrt(idf) * (1 if frequency[word] > 1 else 0.1)

    searcher = indexed(*(" ".join(page.elements()) for page in pages)).engine.get_searcher()
    page_numbers = np.array(
        [next(searcher.index.pages.ids.find(str(n))) for n in range(len(pages))]
    )
    actual = TermWeights.from_pages(
        searcher.index, page_numbers, np.array(searcher.matcher.get_terms("w5"))
    )
    expected = compute_reference_cosines(
        [{w: compute_weight(w, n) for w, n in page.items() if w != "w5"} for page in pages]
    )
    assert actual.compute_cosines() == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("results", [2, 5, 30])
def test_smoothing_blends_a_score_with_its_five_nearest_neighbors(results):
    generator = np.random.default_rng(results)
    scores, upper = generator.random(results), np.triu(generator.random((results, results)), 1)
    similarity = upper + upper.T + np.eye(results)
    expected = []
    for own, row in enumerate(similarity):
        nearest = sorted((n for n in range(results) if n != own), key=lambda n: -row[n])[:5]
        mean = sum(row[n] * scores[n] for n in nearest) / sum(row[n] for n in nearest)
        expected.append(0.52 * scores[own] + 0.48 * mean)
    assert smooth_scores(scores, similarity) == pytest.approx(expected, abs=1e-6)


def test_page_similar_to_top_results_outranks_an_unrelated_match(indexed):
    cats = [{"title": "Jaguar", "text": f"jaguar rainforest prey spots {n}"} for n in range(4)]
    collection = indexed(*cats, "jaguar rainforest prey spots cubs den", "jaguar sale", "other")
    assert [result.id for result in collection.search("jaguar").results][-2:] == ["4", "5"]
