"""Measures how time, memory and disk space scale with the result limit and the page count."""

import argparse
import tempfile
import tracemalloc
from pathlib import Path
from statistics import median
from urllib.parse import quote

from benchmarks.corpus import generate_queries, generate_records, load_crawled_pages
from benchmarks.harness import (
    FORMICARY_COMMAND,
    measure_latencies,
    measure_process,
    print_table,
    run_server,
    time_call,
)
from formicary import Formicary
from search.topics.build import find_topics

LIMITS = (100, 1_000, 2_000)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crawled", type=Path, help="a directory with crawled sites in ./data")
    parser.add_argument("--pages", type=int, nargs="+", default=[10_000, 100_000])
    options = parser.parse_args()
    pages = load_crawled_pages(options.crawled / "data")
    _measure_result_limits(options.crawled, [{"text": page.text} for page in pages])
    rows = [_measure_build(options.crawled)]
    for count in options.pages:
        with tempfile.TemporaryDirectory() as directory:
            Formicary(Path(directory, "data")).add(generate_records(pages, count))
            rows.append(_measure_build(Path(directory)))
    print_table(
        "A full build", ["Pages", "Seconds", "Peak MB", "Topics' share", "Index / text"], rows
    )


def _measure_result_limits(directory: Path, records: list[dict[str, str]]) -> None:
    collection = Formicary(directory / "data")
    candidates = generate_queries(records, "plain", 200, seed=5)
    queries = [
        query
        for query in candidates
        if collection.search(query, clusters=False).total >= LIMITS[-1]
    ][:30]
    paths = [f"api/search?q={quote(query)}" for query in queries]
    with run_server(directory) as (url, _):
        measure_latencies(url, paths)
        times = [
            median(measure_latencies(url, [f"{path}&limit={n}" for path in paths])) for n in LIMITS
        ]
        page_latencies = measure_latencies(
            url, [path + suffix for path in paths for suffix in ("", "&offset=100")]
        )
    peaks = [
        max(_measure_peak_megabytes(collection, query, limit) for query in queries[:10])
        for limit in LIMITS
    ]
    print_table(
        f"{len(queries)} queries with over {LIMITS[-1]:,} matches",
        ["Results", "ms", "Times the first", "Peak MB", "More than the first"],
        [
            [f"{limit:,}", 1000 * duration, duration / times[0], peak, peak - peaks[0]]
            for limit, duration, peak in zip(LIMITS, times, peaks, strict=True)
        ],
    )
    first, second = (1000 * median(page_latencies[page::2]) for page in (0, 1))
    print_table("Milliseconds for a page of 100", ["The first", "The second"], [[first, second]])


def _measure_peak_megabytes(collection: Formicary, query: str, limit: int) -> int:
    """Return the peak Python and NumPy allocation of one search, excluding memory-mapped files."""
    tracemalloc.start()
    collection.search(query, limit)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak >> 20


def _measure_build(directory: Path) -> list[object]:
    """Rebuild the index in `directory`, and return its row of the "A full build" table."""
    duration, megabytes = measure_process([*FORMICARY_COMMAND, "reindex"], directory)
    index = Formicary(directory / "data").engine.get_searcher().index
    pages = load_crawled_pages(directory / "data")
    size = sum(file.stat().st_size for file in (directory / "data/index").rglob("*"))
    text_size = sum(len(f"{page.title}\n{page.text}".encode()) for page in pages)
    return [
        f"{len(pages):,}",
        duration,
        megabytes,
        time_call(find_topics, index) / duration,
        size / text_size,
    ]


if __name__ == "__main__":
    main()
