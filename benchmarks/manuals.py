"""Compares clustering and ranking on real manuals with Carrot2, Meilisearch and Pagefind."""

import argparse
import re
import runpy
import shutil
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

import msgspec

from benchmarks.corpus import load_crawled_pages
from benchmarks.harness import print_table
from benchmarks.peers import pagefind
from benchmarks.peers.carrot2 import Carrot2, run_carrot2
from benchmarks.peers.meilisearch import run_meilisearch
from benchmarks.peers.nginx import run_nginx
from crawler.settings import Site
from formicary import Formicary
from formicary.config import Config
from indexer.page import Page

type Json = dict[str, Any]
MANUAL_DIRECTORIES = {
    "postgres": "doc/postgresql-doc-15/html",
    "python": "doc/python3.11/html",
    "django": "doc/python-django-doc/html",
    "gimp": "gimp/2.0/help/en",
}
INDEX_PAGES = "bookindex|genindex|help-index"  # the lookups come from these
CLUSTER_METRICS = ("ari", "label_hits", "clusters", "largest", "other")
RANK_METRICS = ("lookups_first", "lookups_top3", "questions_first", "questions_top3")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "gold", type=Path, help="a directory with each manual's outline and queries"
    )
    parser.add_argument("scorer", type=Path, help="score_site.py")
    parser.add_argument("share", type=Path, help="usr/share of the unpacked Debian packages")
    parser.add_argument("solr", type=Path, help="a conda environment with apache-solr")
    parser.add_argument("meilisearch", type=Path, help="the executable")
    options = parser.parse_args()
    sys.path.insert(0, str(options.scorer.parent))
    scorer = runpy.run_path(str(options.scorer))
    clusters, ranks = defaultdict[str, list[Json]](list), defaultdict[str, list[Json]](list)

    for name, source in MANUAL_DIRECTORIES.items():
        gold, html = options.gold / name, options.share / source
        with (
            tempfile.TemporaryDirectory() as temporary_directory,
            run_nginx(
                Path(temporary_directory), {name: html, "pagefind": Path(temporary_directory)}
            ) as server,
            run_carrot2(options.solr) as carrot,
        ):
            directory, site = Path(temporary_directory), server.urls[name]
            collection = Formicary(
                directory / "data", Config(sites=[Site(site, exclude=(INDEX_PAGES,))])
            )
            collection.crawl()
            pages = load_crawled_pages(directory / "data")
            for system, search in _build_clusterers(collection, pages, directory, carrot).items():
                clusters[system].append(scorer["cluster_figures"](gold, site, search))

            _copy_pages(html, directory / "mirror")
            with (
                run_meilisearch(options.meilisearch, directory, pages) as meilisearch_server,
                pagefind.run_search(
                    directory / "mirror", f"{server.urls['pagefind']}mirror/", site
                ) as search_pagefind,
            ):
                systems = {
                    "Formicary": partial(_search_top_ten, collection),
                    "Meilisearch": meilisearch_server.search_top_ten,
                    "Pagefind": search_pagefind,
                }
                for system, search_top_ten in systems.items():
                    ranks[system].append(_compute_rank_metrics(scorer, gold, site, search_top_ten))
    _print_means("Clusters", clusters, CLUSTER_METRICS)
    _print_means("First results", ranks, RANK_METRICS)


def _build_clusterers(
    site_collection: Formicary, pages: list[Page], directory: Path, carrot: Carrot2
) -> dict[str, Callable[[str, int], Json]]:
    """Return, by system name, a function from a query and a limit to a clustered response."""
    text_only_collection = Formicary(directory / "bare")
    text_only_collection.add(
        {"id": page.id, "title": page.title, "text": page.text} for page in pages
    )

    def search_collection(collection: Formicary, algorithm: str, query: str, limit: int) -> Json:
        return dict(msgspec.to_builtins(collection.search(query, limit, algorithm)))

    def cluster_with_carrot2(algorithm: str, query: str, limit: int) -> Json:
        response = search_collection(site_collection, "hybrid", query, limit)
        return response | {
            "clusters": carrot.cluster_documents(algorithm, query, response["results"])[0]
        }

    return {
        **{
            name: partial(search_collection, site_collection, name)
            for name in ("hybrid", "asm", "rfc-mde")
        },
        "hybrid, bare titles and texts": partial(search_collection, text_only_collection, "hybrid"),
        **{f"Carrot2 {name}": partial(cluster_with_carrot2, name) for name in ("lingo", "stc")},
    }


def _copy_pages(html: Path, mirror: Path) -> None:
    for page in html.rglob("*.html"):
        if not re.search(INDEX_PAGES, page.name):
            (copy := mirror / page.relative_to(html)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(page, copy)


def _search_top_ten(collection: Formicary, query: str) -> list[str]:
    return [result.id for result in collection.search(query, 10).results]


def _compute_rank_metrics(
    scorer: Json, gold: Path, site: str, search_ids: Callable[[str], list[str]]
) -> Json:
    def search_results(query: str, limit: int) -> Json:
        return {"results": [{"id": page_id} for page_id in search_ids(query)]}

    files = filter(Path.exists, (gold / "lookups.tsv", gold / "questions.tsv"))
    return {
        name: value
        for file in files
        for name, value in scorer["rank_figures"](file, site, search_results).items()
    }


def _print_means(title: str, systems: dict[str, list[Json]], metrics: tuple[str, ...]) -> None:
    """Print each system's mean of `metrics` over the manuals."""
    rows = (
        [system, *(float(mean(site[name] for site in sites if name in site)) for name in metrics)]
        for system, sites in systems.items()
    )
    print_table(title, ["", *(name.replace("_", " ").capitalize() for name in metrics)], rows)


if __name__ == "__main__":
    main()
