"""Minimum quality scores on the sample site, where a page's directory gives its word sense."""

import re
from collections import Counter
from importlib.resources import files
from math import log2
from statistics import mean

import pytest
import yaml
from sklearn.metrics import adjusted_rand_score

from formicary import cluster
from formicary.sample.site import EXAMPLE_QUERIES

SENSE_NAMES = {
    (word, directory): sense["name"]
    for word in EXAMPLE_QUERIES
    for directory, sense in yaml.safe_load(
        files("formicary.sample").joinpath(f"{word}.yaml").read_text()
    )["senses"].items()
}


def get_sense(result):
    return tuple(result.url.split("/")[3:5])


def compute_primary_clusters(clusters, size):
    """Return each result's strongest cluster. An unclustered result gets a unique number."""
    best = {index: (0, -1 - index) for index in range(size)}
    for number, group in enumerate(clusters):
        for member in group.members:
            best[member.index] = max(best[member.index], (member.membership, number))
    return [number for _, number in best.values()]


def compute_ari(results, clusters):
    return adjusted_rand_score(
        [str(get_sense(r)) for r in results], compute_primary_clusters(clusters, len(results))
    )


@pytest.fixture(scope="module")
def responses(sample):
    return [sample.collection.search(word) for word in EXAMPLE_QUERIES]


def test_indexed_pages_are_grouped_by_sense(responses):
    assert mean(compute_ari(response.results, response.clusters) for response in responses) >= 0.95


def test_bare_snippets_are_grouped_by_sense(responses):
    def compute_snippet_ari(response):
        documents = [{"title": r.title, "snippet": r.snippet} for r in response.results]
        return compute_ari(response.results, cluster(documents, response.query).clusters)

    assert mean(map(compute_snippet_ari, responses)) >= 0.9


def test_labels_use_words_of_their_own_sense(sample, responses):
    """Searching for a label among the query's results should bring up its cluster's sense."""
    shares = []
    for response in responses:
        for group in response.clusters:
            senses = Counter(get_sense(response.results[member.index]) for member in group.members)
            words = set(re.findall(r"\w+", group.label.lower())) - {response.query}
            label_results = sample.collection.search(
                f"{response.query} AND ({' OR '.join(words)})"
            ).results
            shares.append(
                mean(get_sense(result) == senses.most_common(1)[0][0] for result in label_results)
            )
    assert mean(shares) >= 0.9


def test_a_senses_name_ranks_its_pages_first(sample):
    def compute_dcg(relevant):
        return sum(hit / log2(rank + 2) for rank, hit in enumerate(relevant))

    def compute_ndcg(sense, name):
        results = sample.collection.search(name, 10, syntax=False).results
        return compute_dcg(get_sense(result) == sense for result in results) / compute_dcg(
            [True] * 10
        )

    assert mean(compute_ndcg(sense, name) for sense, name in SENSE_NAMES.items()) >= 0.83
