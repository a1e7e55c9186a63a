"""Measures nDCG@10 against bm25s, and how often an identifier finds the page that defines it."""

import argparse
import csv
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable
from math import log2
from pathlib import Path
from statistics import mean
from typing import get_args

import bm25s
import Stemmer

from benchmarks.harness import print_table, read_json_lines
from crawler.settings import Site
from formicary import Formicary
from formicary.config import Config
from indexer.settings import IndexSettings, SemanticSettings, Weighting

COLLECTIONS = ("cranfield", "cisi", "med")
type Ranker = Callable[[str], list[str]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("retrieval", type=Path, help="a directory of collections in BEIR's layout")
    parser.add_argument(
        "docs", type=Path, help="a data directory with the Python and PostgreSQL docs"
    )
    options = parser.parse_args()

    scores = defaultdict(list)
    for name in COLLECTIONS:
        data = options.retrieval / name
        with tempfile.TemporaryDirectory() as directory:
            for weighting in get_args(Weighting):
                ranker = _build_formicary_ranker(data, directory, weighting, syntax=False)
                scores[f"Formicary, {weighting}"].append(compute_mean_ndcg(data, ranker))
            ranker = _build_formicary_ranker(
                data, directory, IndexSettings().weighting, syntax=True
            )
            scores["Formicary, default, queries read as syntax"].append(
                compute_mean_ndcg(data, ranker)
            )
            ranker = _build_formicary_ranker(
                data, directory, IndexSettings().weighting, syntax=False, semantic=True
            )
            scores["Formicary, semantic mode"].append(compute_mean_ndcg(data, ranker))
        scores["bm25s"].append(compute_mean_ndcg(data, _build_bm25s_ranker(data)))
    rows = ([name, *values, mean(values)] for name, values in scores.items())
    print_table("nDCG@10", ["", *COLLECTIONS, "Mean"], rows)

    with tempfile.TemporaryDirectory() as directory:
        shutil.copy(options.docs / "pages.sqlite", directory)
        sites = [Site(site.url) for site in Formicary(directory).sites()]
        collection = Formicary(
            directory, Config(sites=sites, semantic=SemanticSettings(enabled=True))
        )
        for is_semantic in (False, True):
            missed = find_missed_names(collection, is_semantic)
            print(f"\nNames not in the top three, meaning={is_semantic}: {len(missed)} {missed}")


def compute_mean_ndcg(data: Path, rank: Ranker) -> float:
    """Return the mean nDCG@10 of `rank` over the judged queries of the BEIR collection `data`."""
    judgments: dict[str, dict[str, int]] = defaultdict(dict)
    with (data / "qrels.tsv").open() as lines:
        for row in csv.DictReader(lines, delimiter="\t"):
            judgments[row["query-id"]][row["corpus-id"]] = int(row["score"])

    def compute_dcg(grades: list[int]) -> float:
        return sum(grade / log2(position + 2) for position, grade in enumerate(grades[:10]))

    return mean(
        compute_dcg([grades.get(document_id, 0) for document_id in rank(query["text"])])
        / compute_dcg(sorted(grades.values(), reverse=True))
        for query in read_json_lines(data / "queries.jsonl")
        if (grades := judgments.get(query["_id"]))
    )


def find_missed_names(collection: Formicary, is_semantic: bool) -> list[str]:
    """Return the identifiers in names.tsv whose defining page is not in the top three results."""
    lines = Path(__file__).with_name("names.tsv").read_text().splitlines()
    return [
        name
        for name, page in (line.split("\t") for line in lines)
        if not any(
            result.url.endswith(f"/{page}")
            for result in collection.search(name, 3, meaning=is_semantic).results
        )
    ]


def _build_formicary_ranker(
    data: Path, directory: str, weighting: Weighting, syntax: bool, semantic: bool = False
) -> Ranker:
    collection = Formicary(
        directory,
        Config(index=IndexSettings(weighting=weighting), semantic=SemanticSettings(semantic)),
    )
    collection.add_files([data / "corpus.jsonl"])
    return lambda query: [
        result.id for result in collection.search(query, 10, syntax=syntax).results
    ]


def _build_bm25s_ranker(data: Path) -> Ranker:
    records, stemmer = read_json_lines(data / "corpus.jsonl"), Stemmer.Stemmer("english")

    def tokenize_texts(texts: list[str]) -> object:
        return bm25s.tokenize(texts, stopwords="en", stemmer=stemmer, show_progress=False)

    model = bm25s.BM25()
    model.index(
        tokenize_texts([f"{record['title']} {record['text']}" for record in records]),
        show_progress=False,
    )
    return lambda query: [
        records[n]["_id"]
        for n in model.retrieve(tokenize_texts([query]), k=10, show_progress=False)[0][0]
    ]


if __name__ == "__main__":
    main()
