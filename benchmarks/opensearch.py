"""Compares the OpenSearch and Whoosh backends: quality, and speed at half a million records."""

import argparse
import runpy
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from benchmarks.corpus import generate_queries, generate_records, load_crawled_pages
from benchmarks.harness import print_table, read_json_lines, time_call
from benchmarks.ranking import compute_mean_ndcg
from formicary import Formicary
from formicary.config import Config
from indexer.settings import IndexSettings
from tests import opensearch_nodes as nodes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory that holds bbc/ and retrieval/")
    parser.add_argument("scorer", type=Path, help="score_clusters.py")
    parser.add_argument("crawled", type=Path, help="a data directory of crawled sites")
    parser.add_argument("--records", type=int, default=500_000)
    options = parser.parse_args()
    score = runpy.run_path(str(options.scorer))["score"]
    records = generate_records(load_crawled_pages(options.crawled), options.records)

    rows = []
    with (
        tempfile.TemporaryDirectory() as directory,
        nodes.start_cluster(nodes.find_free_ports(1), ["-Xmx3g"]) as (node,),
    ):
        for engine in ("whoosh", "opensearch"):
            bbc, cranfield, large = (
                Formicary(
                    Path(directory, engine, name),
                    Config(index=IndexSettings(engine, url=node.url, name=name)),
                )
                for name in ("bbc", "cranfield", "large")
            )
            ari = _compute_bbc_ari(bbc, options.data / "bbc", score)
            ndcg = _compute_ndcg(cranfield, options.data / "retrieval" / "cranfield")
            rate = len(records) / time_call(large.add, records)
            times = [
                time_call(large.search, query) for query in generate_queries(records, "plain", 300)
            ]
            rows.append([engine, ari, ndcg, rate, *(1000 * np.percentile(times[100:], [50, 95]))])
    header = ["", "BBC ARI", "Cranfield nDCG@10", "Records added per s", "Query p50, ms", "p95"]
    print_table(f"Speed is at {len(records):,} records", header, rows)


def _compute_bbc_ari(
    collection: Formicary, data: Path, score: Callable[..., dict[str, Any]]
) -> float:
    sections = {
        article["_id"]: article["section"] for article in read_json_lines(data / "corpus.jsonl")
    }
    collection.add_files([data / "corpus.jsonl"], columns={"omit": "section"})
    responses = map(collection.search, (data / "queries.txt").read_text().splitlines())
    runs = [
        msgspec.to_builtins(response)
        | {"gold": [sections[result.id] for result in response.results]}
        for response in responses
    ]
    return float(score(runs)["ari"])


def _compute_ndcg(collection: Formicary, data: Path) -> float:
    collection.add_files([data / "corpus.jsonl"])
    return compute_mean_ndcg(
        data,
        lambda query: [result.id for result in collection.search(query, 10, syntax=False).results],
    )


if __name__ == "__main__":
    main()
