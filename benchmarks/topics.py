"""Measures the purity of out-of-sample assignment and of topics against the BBC's sections."""

import argparse
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from benchmarks.harness import print_table, read_json_lines
from formicary import Answer, Formicary


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bbc", type=Path, help="the directory with corpus.jsonl and queries.txt")
    data = parser.parse_args().bbc
    articles = read_json_lines(data / "corpus.jsonl")
    sections = {article["_id"]: article["section"] for article in articles}

    def compute_purity(groups: Iterable[list[str]]) -> float:
        counts = [Counter(map(sections.get, ids)) for ids in groups if ids]
        majority_count = sum(max(counter.values()) for counter in counts)
        return majority_count / sum(counter.total() for counter in counts)

    def compute_metrics(response: Answer) -> list[float]:
        return [
            compute_purity(_group_by_primary_cluster(response)),
            len(response.other) / len(response.results),
        ]

    with tempfile.TemporaryDirectory() as directory:
        collection = Formicary(directory)
        collection.add(
            {name: article[name] for name in ("_id", "title", "text")} for article in articles
        )
        queries = (data / "queries.txt").read_text().splitlines()
        queries = [query for query in queries if collection.search(query).total >= 150]
        rows = []
        for name, page in (("1 to 100", {}), ("101 to 500", {"offset": 100, "count": 400})):
            metrics = [compute_metrics(collection.search(query, **page)) for query in queries]
            rows.append([name, *np.mean(metrics, 0).tolist()])
        topics = collection.topics().topics
        responses = (collection.search("", topic=topic.id, count=topic.size) for topic in topics)
        topic_purity = compute_purity(
            [result.id for result in response.results] for response in responses
        )
    print_table(f"{len(queries)} queries", ["Results", "Purity", "Other"], rows)
    print_table("The top-level topics", ["Number", "Purity"], [[len(topics), topic_purity]])


def _group_by_primary_cluster(response: Answer) -> list[list[str]]:
    """Return the result ids, grouped by the cluster in which each has its highest membership."""
    memberships = [
        (member.membership, member.index, cluster.label)
        for cluster in response.clusters
        for member in cluster.members
    ]
    groups = defaultdict[str, list[str]](list)
    for index, label in {index: label for _, index, label in sorted(memberships)}.items():
        groups[label].append(response.results[index].id)
    return list(groups.values())


if __name__ == "__main__":
    main()
