"""Compares the crawler with a stock Scrapy spider, and with wget and Pagefind, over loopback.

    python -m benchmarks.crawling POSTGRES_DIR PYTHON_DIR [--rounds N]

The directories hold the HTML of each manual. It needs nginx and wget, and the Python packages
beautifulsoup4 and pagefind[bin].

Every time is the wall clock from the launch of a fresh process to its exit, so start-up and
writing the pages to disk count for every system. Runs are interleaved, and the median is shown.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from http import HTTPStatus
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.harness import print_table, read_json_lines, time_call
from benchmarks.peers import pagefind
from benchmarks.peers.nginx import Nginx, run_nginx
from crawler import launch, site_list
from formicary.collection import Formicary
from formicary.config import Config
from indexer.store.pages import PageStore


class System(NamedTuple):
    """A system under test: `run` crawls seeds into a directory, and `count` counts its pages."""

    name: str
    run: Callable[[Path, Sequence[str]], object]
    count: Callable[[Path], int]


class Measurement(NamedTuple):
    seconds: float
    cpu_seconds: float
    pages: int


def run_python_module(module: str, *arguments: str | Path, cwd: Path | None = None) -> None:
    command = [sys.executable, "-m", module, *arguments]
    subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.DEVNULL)


def run_formicary_crawl(directory: Path, seeds: Sequence[str]) -> None:
    with PageStore(directory / "pages.sqlite") as store, store.open_transaction():
        sites = site_list.select_sites(store, None, seeds)
    launch.launch_job(launch.CrawlJob(str(store.path), sites))


def run_formicary_command(directory: Path, seeds: Sequence[str]) -> None:
    run_python_module("formicary", "crawl", *seeds, cwd=directory)


def run_stock_crawl(directory: Path, seeds: Sequence[str], *options: str | Path) -> None:
    run_python_module("benchmarks.peers.stock_spider", directory / "pages.jsonl", *seeds, *options)


def run_stock_crawl_and_index(directory: Path, seeds: Sequence[str]) -> None:
    run_stock_crawl(directory, seeds, "--index", directory / "index")


def run_wget_and_pagefind(directory: Path, seeds: Sequence[str]) -> None:
    pagefind.mirror_sites(directory, seeds)
    pagefind.build_index(directory)


def open_collection(directory: Path) -> Formicary:
    return Formicary(directory / Config().data_dir)


def count_stored_pages(directory: Path) -> int:
    with PageStore(directory / "pages.sqlite") as store:
        return store.count_pages()


def count_stock_pages(directory: Path) -> int:
    return len(read_json_lines(directory / "pages.jsonl"))


EXTRACTION_SYSTEMS = [
    System("CrawlSpider + Beautiful Soup", run_stock_crawl, count_stock_pages),
    System("Formicary", run_formicary_crawl, count_stored_pages),
]
INDEXING_SYSTEMS = [
    System("CrawlSpider + Beautiful Soup + Whoosh", run_stock_crawl_and_index, count_stock_pages),
    System(
        "wget + Pagefind",
        run_wget_and_pagefind,
        lambda directory: len([*directory.rglob("*.pf_fragment")]),
    ),
    System(
        "Formicary",
        run_formicary_command,
        lambda directory: open_collection(directory).status().pages,
    ),
]


def get_children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure_system(system: System, seeds: Sequence[str]) -> Measurement:
    with tempfile.TemporaryDirectory() as directory:
        before = get_children_cpu_seconds()
        elapsed = time_call(system.run, Path(directory), seeds)
        return Measurement(
            elapsed, get_children_cpu_seconds() - before, system.count(Path(directory))
        )


def compare_systems(
    title: str, systems: Sequence[System], seeds: Sequence[str], rounds: int
) -> None:
    """Print the median measurements of `systems`, and each one's speedup over the first."""
    measurements = [[measure_system(system, seeds) for system in systems] for _ in range(rounds)]
    runs = [
        Measurement(*map(median, zip(*runs, strict=True)))
        for runs in zip(*measurements, strict=True)
    ]
    print_table(
        title,
        ["", "Seconds", "CPU seconds", "Pages", "Pages/s", "Times as fast"],
        (
            [system.name, *run, round(run.pages / run.seconds), runs[0].seconds / run.seconds]
            for system, run in zip(systems, runs, strict=True)
        ),
    )


def measure_recrawl(server: Nginx, directory: Path) -> None:
    """Crawl the sites of `server` twice, and print the cost of the second crawl."""

    def list_index_files() -> set[tuple[Path, int]]:
        files = filter(Path.is_file, (open_collection(directory).data_dir / "index").rglob("*"))
        return {(path, path.stat().st_mtime_ns) for path in files}

    directory.mkdir()
    seeds = list(server.urls.values())
    run_formicary_command(directory, seeds)
    request_count, files = len(server.read_statuses()), list_index_files()
    elapsed = time_call(run_formicary_command, directory, seeds)
    statuses = server.read_statuses()[request_count:]
    reports = [site.report for site in open_collection(directory).status().sites]
    metrics = {
        "Seconds": elapsed,
        "Requests": len(statuses),
        "Bodies downloaded": statuses.count(HTTPStatus.OK),
        "Pages reindexed": sum(
            report.added + report.changed + report.removed for report in reports
        ),
        "Index files written": len(list_index_files() - files),
    }
    print_table("Recrawling both sites, unchanged", list(metrics), [list(metrics.values())])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("postgresql", type=Path)
    parser.add_argument("python", type=Path)
    parser.add_argument("--rounds", type=int, default=1)
    arguments = parser.parse_args()
    sites = {"PostgreSQL": arguments.postgresql, "Python": arguments.python}
    with (
        tempfile.TemporaryDirectory() as temporary_directory,
        run_nginx(Path(temporary_directory), sites) as server,
    ):
        for name, url in server.urls.items():
            compare_systems(
                f"Fetching and extracting the {name} docs",
                EXTRACTION_SYSTEMS,
                [url],
                arguments.rounds,
            )
        seeds = list(server.urls.values())
        compare_systems(
            "From seed to searchable, both sites", INDEXING_SYSTEMS, seeds, arguments.rounds
        )
        measure_recrawl(server, Path(temporary_directory, "recrawl"))


if __name__ == "__main__":
    main()
