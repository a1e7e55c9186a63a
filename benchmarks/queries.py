"""Compares the latency of top-100 retrieval, snippets and suggestions with tantivy."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tantivy

from benchmarks.corpus import QUERY_KINDS, generate_queries, generate_records, load_crawled_pages
from benchmarks.harness import print_table, time_call
from formicary import Formicary
from search.highlighting.passage_selection import select_hits
from search.highlighting.snippets import Passages
from search.query.parser import parse_query_string
from search.ranking.dot_product import Ranking, collect_terms, rank_pages

FIELDS = ["title", "text"]
QUERY_COUNT = 2_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a data directory of crawled sites")
    parser.add_argument("--pages", type=int, nargs="+", default=[4_000, 100_000])
    options = parser.parse_args()
    pages = load_crawled_pages(options.data)
    for count in options.pages:
        with tempfile.TemporaryDirectory() as directory:
            _compare_with_tantivy(generate_records(pages, count), Path(directory))


def _compare_with_tantivy(records: list[dict[str, str]], directory: Path) -> None:
    collection = Formicary(directory / "ours")
    collection.add(records)
    searcher = collection.engine.get_searcher()
    peer = build_tantivy_index(records, directory / "tantivy")
    peer_searcher = peer.searcher()

    def rank_with_formicary(query: str) -> Ranking:
        return rank_pages(searcher.index, searcher.matcher, parse_query_string(query), 100)

    def rank_with_tantivy(query: str) -> list[tuple[float, tantivy.DocAddress]]:
        return peer_searcher.search(peer.parse_query(query, FIELDS), 100, count=False).hits

    rows = []
    queries_by_kind = {kind: generate_queries(records, kind, QUERY_COUNT) for kind in QUERY_KINDS}
    queries_by_kind["plain, asked again"] = queries_by_kind["plain"]
    for kind, queries in queries_by_kind.items():
        formicary_ms = _measure_percentiles(rank_with_formicary, queries)
        tantivy_ms = _measure_percentiles(rank_with_tantivy, queries)
        for n, name in enumerate(("p50", "p95")):
            rows.append(
                [f"{kind}, {name}", formicary_ms[n], tantivy_ms[n], tantivy_ms[n] / formicary_ms[n]]
            )
    header = ["", "Formicary", "tantivy", "tantivy / ours"]
    print_table(f"Milliseconds to the top 100 of {len(records):,} pages", header, rows)

    queries = generate_queries(records, "plain", 400)
    rankings = {query: rank_with_formicary(query) for query in queries}
    hits = {query: rank_with_tantivy(query) for query in queries}

    def build_snippets(query: str) -> object:
        ranking = rankings[query]
        passage_hits = select_hits(searcher.index, ranking.pages, ranking.matches, query)
        return Passages(
            searcher.index,
            ranking.pages[passage_hits.page_indices],
            passage_hits,
            collect_terms(ranking.matches),
        ).build_snippets()

    def build_tantivy_snippets(query: str) -> object:
        parsed = peer.parse_query(query, FIELDS)
        generator = tantivy.SnippetGenerator.create(peer_searcher, parsed, peer.schema, "text")
        return [
            generator.snippet_from_doc(peer_searcher.doc(address)).to_html()
            for _, address in hits[query]
        ]

    calls = {
        "100 snippets": (build_snippets, queries),
        "100 snippets, tantivy": (build_tantivy_snippets, queries),
        "A suggestion": (collection.suggest, [query[:-2] for query in queries]),
        "Top 100, refined, with snippets": (
            lambda query: collection.search(query, clusters=False),
            queries,
        ),
        "A full query, with clusters": (collection.search, queries),
    }
    rows = [[name, *_measure_percentiles(*call)] for name, call in calls.items()]
    print_table(f"Milliseconds at {len(records):,} pages", ["", "p50", "p95"], rows)


def build_tantivy_index(records: list[dict[str, str]], directory: Path) -> tantivy.Index:
    """Index `records` in a single segment, which is tantivy's fastest layout."""
    schema = tantivy.SchemaBuilder()
    for field in FIELDS:
        schema.add_text_field(field, stored=True, tokenizer_name="en_stem")
    directory.mkdir()
    index = tantivy.Index(schema.build(), str(directory))
    writer = index.writer(2_000_000_000, num_threads=1)
    for record in records:
        writer.add_document(tantivy.Document(title=record["title"], text=record["text"]))
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    return index


def _measure_percentiles(call: Callable[[str], object], queries: list[str]) -> list[float]:
    """Return the p50 and p95 milliseconds of `call` over the last quarter of `queries`.

    The other queries are a warm-up, so that no timed query has been seen before.
    """
    times = [time_call(call, query) for query in queries]
    return (1000 * np.percentile(times[-len(times) // 4 :], [50, 95])).tolist()


if __name__ == "__main__":
    main()
