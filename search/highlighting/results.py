"""Highlights pages, and formats them as results."""

from dataclasses import dataclass

from indexer.index.reader import Index
from indexer.util.arrays import Array
from search.features.structure import SiteStructure
from search.highlighting.passage_selection import SelectedHits, select_hits
from search.highlighting.sections import build_sections
from search.highlighting.snippets import Passages
from search.ranking.dot_product import collect_terms
from search.ranking.matches import Match
from search.ranking.near_duplicates import list_duplicate_urls
from search.responses import Result, Section


@dataclass(frozen=True)
class Highlights:
    """The best `hits` in `pages`, a passage around each hit, and the pages' site `structure`."""

    pages: Array
    hits: SelectedHits
    passages: Passages
    structure: SiteStructure


def highlight_pages(
    index: Index, pages: Array, query_text: str, matches: list[Match]
) -> Highlights:
    """Select the passages of `pages` that best match `query_text` and its `matches`."""
    hits = select_hits(index, pages, matches, query_text)
    passages = Passages(index, pages[hits.page_indices], hits, collect_terms(matches))
    return Highlights(pages, hits, passages, SiteStructure.from_pages(index, pages))


def format_results(
    index: Index, highlights: Highlights, scores: Array, is_pinned: Array
) -> list[Result]:
    """Return a result for each of `highlights.pages`. `scores` and `is_pinned` align with them."""
    pages, hits, structure = highlights.pages, highlights.hits, highlights.structure
    sections = build_sections(
        index, pages[hits.page_indices], hits.tokens, highlights.passages.build_snippets()
    )
    sections_by_page = [list[Section]() for _ in pages]
    for page_index, section in zip(hits.page_indices.tolist(), sections, strict=True):
        sections_by_page[page_index].append(section)
    best_sections, titles = sections[: len(pages)], index.pages.titles.take(pages)
    bylines = [lines.split("\n") for lines in index.pages.bylines.take(pages)]
    return list(
        map(
            Result,
            index.pages.ids.take(pages),
            index.pages.urls.take(pages),
            titles,
            [section.snippet for section in best_sections],
            scores.astype(float).round(4).tolist(),
            [section.highlights for section in best_sections],
            [section.anchor.partition(":~:")[0] for section in best_sections],
            structure.get_breadcrumbs(),
            sections_by_page,
            list_duplicate_urls(index, pages),
            is_pinned.tolist(),
            [path[-1] or title for path, title in zip(structure.paths, titles, strict=True)],
            [byline[1:] for byline in bylines],
            [int(byline[0]) if byline[0] else None for byline in bylines],
            strict=True,
        )
    )
