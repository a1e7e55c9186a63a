"""Compares cluster quality, speed and stability with Carrot2."""

import argparse
import json
import random
import runpy
import tempfile
from collections.abc import Callable
from itertools import combinations
from pathlib import Path
from statistics import mean, median
from typing import Any
from urllib.request import urlopen

import msgspec
import numpy as np

import formicary
from benchmarks.harness import print_table, read_json_lines, run_server, time_call
from benchmarks.peers.carrot2 import Carrot2, run_carrot2
from clustering.algorithms.registry import ALGORITHMS
from clustering.metrics import compute_agreement

type Json = dict[str, Any]
SEMANTIC = "hybrid, semantic mode"
PEERS = ("lingo", "stc")
METRICS = ("ari", "purity", "label_hits", "clusters", "other")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory that holds ambient/ and bbc/")
    parser.add_argument("scorer", type=Path, help="score_clusters.py")
    parser.add_argument("solr", type=Path, help="a conda environment with apache-solr")
    options = parser.parse_args()
    scorer = runpy.run_path(str(options.scorer))
    ambient = read_json_lines(options.data / "ambient" / "queries.jsonl")
    for query in ambient:  # Carrot2 ignores URLs, so neither system gets them
        query["documents"] = [document | {"url": ""} for document in query["documents"]]

    with tempfile.TemporaryDirectory() as directory, run_carrot2(options.solr) as peer:
        with run_server(Path(directory)) as (url, _):
            formicary_runs = {
                name: [_post_cluster_request(url, query, name) for query in ambient]
                for name in ALGORITHMS
            }
        (Path(directory) / "config.yaml").write_text("semantic: {enabled: true}")
        with run_server(Path(directory)) as (url, _):
            formicary_runs[SEMANTIC] = [
                _post_cluster_request(url, query, "hybrid") for query in ambient
            ]
        _print_quality_table(
            "AMBIENT, through POST /api/cluster", ambient, formicary_runs, peer, scorer["score"]
        )
        bbc, formicary_runs = _search_bbc(options.data / "bbc", Path(directory))
        _print_quality_table("BBC, through the index", bbc, formicary_runs, peer, scorer["score"])
        print_table(
            "Milliseconds to cluster and label 100 results from raw text (median)",
            ["", "Formicary", "Lingo", "STC", "Lingo / Formicary", "STC / Formicary"],
            [
                ["Snippets", *_measure_speed(ambient, peer)],
                ["Full pages", *_measure_speed(bbc, peer)],
            ],
        )
    print_table(
        "Mean ARI between runs on AMBIENT",
        ["", "Other seeds", "Shuffled input"],
        ([name, *_measure_stability(ambient, name)] for name in ("hybrid", "asm")),
    )


def _post_cluster_request(url: str, query: Json, algorithm: str) -> Json:
    """Cluster the documents of `query` over HTTP, and return `query` merged with the response."""
    body = {"query": query["query"], "documents": query["documents"], "algorithm": algorithm}
    with urlopen(f"{url}api/cluster", json.dumps(body).encode()) as response:
        return query | json.load(response)


def _search_bbc(data: Path, directory: Path) -> tuple[list[Json], dict[str, list[Json]]]:
    """Index the BBC corpus, and return the hybrid algorithm's runs and all runs by name.

    Semantic mode retrieves different results, so each run includes its own documents.
    """
    articles = {article["_id"]: article for article in read_json_lines(data / "corpus.jsonl")}
    collection = formicary.Formicary.from_config(directory / "config.yaml")
    # Any other column would be searchable, and `section` is the ground truth.
    collection.add(
        {name: article[name] for name in ("_id", "title", "text")} for article in articles.values()
    )

    def run_query(query: str, algorithm: str, is_semantic: bool) -> Json:
        response = collection.search(query, algorithm=algorithm, meaning=is_semantic)
        hits = [articles[result.id] for result in response.results]
        return {
            "query": query,
            "documents": [{"title": hit["title"], "snippet": hit["text"]} for hit in hits],
            "gold": [hit["section"] for hit in hits],
            "clusters": msgspec.to_builtins(response.clusters),
        }

    queries = (data / "queries.txt").read_text().splitlines()
    runs = {name: [run_query(query, name, False) for query in queries] for name in ALGORITHMS}
    return runs["hybrid"], runs | {
        SEMANTIC: [run_query(query, "hybrid", True) for query in queries]
    }


def _print_quality_table(
    title: str,
    queries: list[Json],
    formicary_runs: dict[str, list[Json]],
    peer: Carrot2,
    score: Callable[[list[Json]], Json],
) -> None:
    peer_runs = {
        f"Carrot2 {name}": [
            query
            | {"clusters": peer.cluster_documents(name, query["query"], query["documents"])[0]}
            for query in queries
        ]
        for name in PEERS
    }
    rows = []
    for name, runs in (formicary_runs | peer_runs).items():
        metrics = score(runs)
        rows.append(
            [name, *(float(metrics[metric]) if metric in metrics else "" for metric in METRICS)]
        )
    print_table(title, ["", "ARI", "Purity", "Label hits", "Clusters", "Other"], rows)


def _measure_speed(queries: list[Json], peer: Carrot2) -> list[float]:
    """Return the median ms of Formicary, Lingo and STC, then each peer's ratio to Formicary.

    The first half of the rounds warms up the JVM and is discarded. Neither system caches results or
    stems.
    """
    times: dict[str, list[float]] = {name: [] for name in ("formicary", *PEERS)}
    for _ in range(10):
        times["formicary"] += [
            time_call(formicary.cluster, query["documents"], query["query"]) for query in queries
        ]
        for name in PEERS:
            times[name] += [
                peer.cluster_documents(name, query["query"], query["documents"])[1]
                for query in queries
            ]
    formicary_ms, lingo, stc = (
        1000 * median(durations[len(durations) // 2 :]) for durations in times.values()
    )
    return [formicary_ms, lingo, stc, lingo / formicary_ms, stc / formicary_ms]


def _measure_stability(queries: list[Json], algorithm: str) -> list[float]:
    """Return the mean pairwise ARI between runs with different seeds, and with shuffled input."""

    def compute_assignments(query: Json, order: list[int], seed: int) -> np.ndarray:
        """Cluster the documents in `order`, and return each one's primary cluster index, or -1."""
        documents = [query["documents"][n] for n in order]
        clustering = formicary.cluster(
            documents, query["query"], algorithm, parameters={"seed": seed}
        )
        memberships = np.zeros((len(clustering.clusters), len(order)))
        for row, cluster in zip(memberships, clustering.clusters, strict=True):
            for member in cluster.members:
                row[order[member.index]] = member.membership
        return np.where(memberships.any(axis=0), memberships.argmax(axis=0), -1)

    rng, seed_aris, shuffle_aris = random.Random(0), [], []
    for query in queries:
        order = list(range(len(query["documents"])))
        runs = [compute_assignments(query, order, seed) for seed in range(5)]
        seed_aris += [compute_agreement(*pair).ari for pair in combinations(runs, 2)]
        runs = [compute_assignments(query, rng.sample(order, len(order)), 0) for _ in range(5)]
        shuffle_aris += [compute_agreement(*pair).ari for pair in combinations(runs, 2)]
    return [mean(seed_aris), mean(shuffle_aris)]


if __name__ == "__main__":
    main()
