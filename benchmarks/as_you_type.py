"""Compares search-as-you-type latency over HTTP with Meilisearch: ten results with snippets."""

import argparse
import random
import tempfile
from pathlib import Path
from urllib.parse import urlencode

import numpy as np

from benchmarks.corpus import generate_queries, load_crawled_pages
from benchmarks.harness import measure_latencies, print_table, run_server
from benchmarks.peers.meilisearch import run_meilisearch
from indexer.page import Page

QUERY_COUNT, ROUND_COUNT = 300, 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("meilisearch", type=Path, help="the executable")
    parser.add_argument(
        "directories", type=Path, nargs="+", help="each with crawled sites in ./data"
    )
    options, rows = parser.parse_args(), []
    for directory in options.directories:
        pages = load_crawled_pages(directory / "data")
        with (
            tempfile.TemporaryDirectory() as temporary_directory,
            run_meilisearch(options.meilisearch, Path(temporary_directory), pages) as peer_server,
            run_server(directory) as (formicary_url, _),
        ):
            path_builders = {
                formicary_url: _build_search_path,
                peer_server.url: peer_server.build_snippets_path,
            }
            times = {url: list[float]() for url in path_builders}
            # Both engines get the same new queries in each round. Round 0 is a warm-up.
            for round_index in range(ROUND_COUNT + 1):
                queries = _generate_partial_queries(pages, seed=round_index)
                for url, build_path in path_builders.items():
                    durations = measure_latencies(url, list(map(build_path, queries)))
                    times[url] += durations if round_index else []
        formicary_ms, peer_ms = (
            1000 * np.percentile(durations, [50, 95]) for durations in times.values()
        )
        rows.append(
            [
                directory.name,
                f"{len(pages):,}",
                *formicary_ms.tolist(),
                *peer_ms.tolist(),
                *(peer_ms / formicary_ms).tolist(),
            ]
        )
    header = ["", "Pages", "p50, ms", "p95", "Meilisearch p50", "p95", "Ours faster: p50", "p95"]
    print_table("Ten results for an unfinished query", header, rows)


def _build_search_path(query: str) -> str:
    return (
        f"api/search?{urlencode({'q': query, 'prefix': 'true', 'clusters': 'false', 'count': 10})}"
    )


def _generate_partial_queries(pages: list[Page], seed: int) -> list[str]:
    """Return queries of one to four words from `pages`, the last cut after two or more letters."""
    rng = random.Random(seed)
    full_queries = generate_queries(
        [{"text": page.text} for page in pages], "plain", QUERY_COUNT, seed
    )
    return [query[: rng.randint(query.rfind(" ") + 3, len(query))] for query in full_queries]


if __name__ == "__main__":
    main()
