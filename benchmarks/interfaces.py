"""Times every command, page and API call on real and synthetic collections, and on Solr."""

import argparse
import json
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from urllib.parse import quote

import numpy as np

from benchmarks.corpus import generate_queries, generate_records, load_crawled_pages
from benchmarks.harness import (
    FORMICARY_COMMAND,
    TOKEN,
    get_private_megabytes,
    measure_latencies,
    measure_process,
    print_table,
    run_server,
    time_call,
)
from benchmarks.peers.solr import build_search_path, run_solr
from benchmarks.peers.stock_whoosh import write_stock_index
from formicary import Formicary
from tests.weblogs.synthetic_logs import generate_log_lines, generate_sessions

PATHS = """?q={} ?q={}&page=12 compare?q={} api/search?q={}
    api/search.csv?q={} api/compare?q={} api/suggest?q={}
    topics api/topics sites profiles""".split()
type Records = list[dict[str, str]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a data directory of crawled sites")
    parser.add_argument("solr", type=Path, help="a conda environment with apache-solr")
    parser.add_argument("--mixed", type=int, nargs="*", default=[10_000, 100_000], help="sizes")
    options = parser.parse_args()
    os.environ["FORMICARY_TOKEN"] = TOKEN
    pages = load_crawled_pages(options.data)
    collections = {
        f"{len(pages):,} real": [
            {"id": page.id, "title": page.title, "text": page.text} for page in pages
        ],
        **{f"{count:,} mixed": generate_records(pages, count) for count in options.mixed},
    }
    columns = {}
    for number, (name, records) in enumerate(collections.items()):
        with tempfile.TemporaryDirectory() as temporary:
            directory = Path(temporary)
            columns[name] = _measure_indexing(directory, records, with_whoosh=number < 2)
            columns[name] |= _measure_commands(directory, records) | _measure_requests(
                directory, records
            )
            columns[name] |= _measure_semantic_mode(directory, records)
            if not number:
                _compare_with_solr(directory, records, options.solr)
    rows = next(iter(columns.values()))
    print_table(
        "Pages",
        ["", *columns],
        ([row, *(column.get(row, "") for column in columns.values())] for row in rows),
    )


def _measure_indexing(directory: Path, records: Records, with_whoosh: bool) -> dict[str, float]:
    (directory / "all.jsonl").write_text("\n".join(map(json.dumps, records)))
    add_seconds, _ = measure_process([*FORMICARY_COMMAND, "add", "all.jsonl"], directory)
    reindex_seconds, peak_megabytes = measure_process([*FORMICARY_COMMAND, "reindex"], directory)
    collection = Formicary(directory / "data")
    metrics = {
        "`add`, s": add_seconds,
        "`reindex`, s": reindex_seconds,
        "`reindex`, peak MB": peak_megabytes,
    }
    metrics["Full build in Python, s"] = time_call(collection.reindex)
    if with_whoosh:
        pages = [(record["id"], record["title"], record["text"]) for record in records]
        metrics["Stock Whoosh writer, s"] = time_call(
            write_stock_index, directory / "whoosh", pages
        )
    changes = (
        [record | {"text": f"{record['text']} {n}"} for record in records[n::997][:10]]
        for n in range(3)
    )
    metrics["10 changed pages, s"] = median(time_call(collection.add, batch) for batch in changes)
    collection.reindex()
    return metrics


def _measure_commands(directory: Path, records: Records) -> dict[str, float]:
    (directory / "results.json").write_text(json.dumps(records[:100]))
    (directory / "access.log").write_text(
        "".join(generate_log_lines(paths for _, paths in generate_sessions(2_000)))
    )
    commands = {
        "Python, importing numpy and scipy.sparse": [
            sys.executable,
            "-c",
            "import numpy, scipy.sparse",
        ]
    }
    for arguments in (
        "--help",
        "search lock",
        "compare lock",
        "cluster results.json",
        "status",
        "profiles access.log",
    ):
        commands[f"`{arguments}`"] = [*FORMICARY_COMMAND, *arguments.split()]
    return {
        f"{name}, ms": round(
            1000 * median(measure_process(command, directory)[0] for _ in range(7))
        )
        for name, command in commands.items()
    }


def _measure_requests(directory: Path, records: Records) -> dict[str, float]:
    queries = [quote(query) for query in generate_queries(records, "plain", 100, seed=2)]
    documents = [
        {"title": record["title"], "snippet": record["text"][:200]} for record in records[:100]
    ]
    body = json.dumps({"documents": documents}).encode()
    metrics = {}
    with run_server(directory) as (url, pid):
        for template in PATHS:
            times = measure_latencies(url, [template.format(query) for query in queries])
            metrics[f"`/{template.format('')}`, ms"] = 1000 * median(times)
        metrics["`POST /api/cluster`, ms"] = 1000 * median(
            measure_latencies(url, ["api/cluster"] * 50, body)
        )
        metrics["Server, private MB"] = get_private_megabytes(pid)
    return metrics


def _compare_with_solr(directory: Path, records: Records, environment: Path) -> None:
    warmup_queries, timed_queries = (
        generate_queries(records, "plain", 200, seed) for seed in (3, 4)
    )
    semantic_directory = directory / "semantic"
    with (
        run_server(directory) as (formicary_url, _),
        run_server(semantic_directory) as (semantic_url, _),
        run_solr(environment, directory / "solr", records) as solr_url,
    ):
        systems = {
            "Formicary": (formicary_url, lambda query: f"api/search?q={quote(query)}"),
            "Solr with Lingo": (solr_url, lambda query: build_search_path(query, "Lingo")),
            "Solr with STC": (solr_url, lambda query: build_search_path(query, "STC")),
        }
        systems["Formicary, semantic mode"] = semantic_url, systems["Formicary"][1]
        metrics = {}
        for name, (url, build_path) in systems.items():
            measure_latencies(url, list(map(build_path, warmup_queries)))
            paths = list(map(build_path, timed_queries))
            p50, p95 = 1000 * np.percentile(measure_latencies(url, paths), [50, 95])
            with ThreadPoolExecutor(16) as clients:
                batches = [paths[n::16] for n in range(16)]
                duration = time_call(
                    lambda *work: list(clients.map(measure_latencies, *work)), [url] * 16, batches
                )
            metrics[name] = np.array([p50, p95, len(paths) / duration])
    print_table(
        f"Search, snippets, clusters and labels over HTTP, on {len(records):,} real pages",
        ["", "p50, ms", "p95, ms", "16 clients, per s", "Ours faster: p50", "p95", "16 clients"],
        (
            [name, *values.tolist(), *((values / metrics["Formicary"]) ** [1, 1, -1]).tolist()]
            for name, values in metrics.items()
        ),
    )


def _measure_semantic_mode(directory: Path, records: Records) -> dict[str, float]:
    """Time indexing and search in semantic mode. Texts are truncated, to save nearly an hour."""
    (semantic_directory := directory / "semantic").mkdir()
    (semantic_directory / "config.yaml").write_text("semantic: {enabled: true}")
    max_characters = 200 if len(records) >= 10_000 else 2_000
    records = [record | {"text": record["text"][:max_characters]} for record in records]
    collection = Formicary.from_config(semantic_directory / "config.yaml")
    metrics = {"Semantic `add`, s": time_call(collection.add, records)}
    paths = [
        f"api/search?q={quote(query)}" for query in generate_queries(records, "plain", 100, seed=2)
    ]
    with run_server(semantic_directory) as (url, _):
        return metrics | {
            "Semantic `/api/search?q=`, ms": 1000 * median(measure_latencies(url, paths))
        }


if __name__ == "__main__":
    main()
