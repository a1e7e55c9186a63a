"""Analysis of batches of pages, shared by the local index and OpenSearch."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

import numpy as np

from indexer.analysis.analyzer import Analysis, analyze_texts
from indexer.analysis.fields import Zone
from indexer.analysis.languages import compute_index_terms
from indexer.page import PAGE_LEVEL, Page
from indexer.util.arrays import Array, concatenate_ranges
from indexer.util.urls import FILE_SCHEME, get_site_facet_value, get_url_host

_BATCH_CHARACTERS = 2_000_000
_PATH_SUFFIX = re.compile(r"(?:/index)?(?:\.[a-z]{2}(?=\.))?(?:\.[a-z]{2,5})?/?$")
_MAX_URL_TEXT_LENGTH = 100  # characters
_BATCH_PAGES = 5_000
_SAMPLE_PAGE_COUNT, _SAMPLE_TEXT_LENGTH = 100, 600


@dataclass(frozen=True)
class PageAnalysis:
    """The analysis of a batch of pages, with the line structure of each.

    A page's lines are its title, text, description, secondary texts, URL text and anchor texts, in
    that order. Line indices run through the whole batch.
    """

    pages: list[Page]
    analysis: Analysis
    line_ends: Array  # (lines,) the byte offset of each newline in `analysis.text`
    first_tokens: Array  # (lines + 1,) the index of each line's first token
    line_zones: Array
    title_lines: Array  # (pages,) line indices
    last_body_lines: Array  # (pages,) line indices
    last_own_lines: Array  # (pages,) the last line before the URL text and the anchor texts
    section_lines: Array  # the line index of each section of each page

    def compute_token_zones(self) -> Array:
        """Return the Zone of each token, of shape (tokens,)."""
        return np.repeat(self.line_zones, np.diff(self.first_tokens))

    def get_facet_values(self) -> dict[str, list[str]]:
        """Map each facet's name to its value for each page."""
        return {
            "site": [
                get_site_facet_value(page.site) or get_url_host(page.url) for page in self.pages
            ],
            "lang": self.analysis.languages,
            "filetype": [page.filetype for page in self.pages],
        }


def format_title_line(page: Page) -> str:
    """Return the title of `page` as one line, with whitespace collapsed."""
    return " ".join(page.title.split())


def _extract_url_text(page: Page) -> str:
    """Return the text to index from a crawled page's URL, or "" for a record.

    It is the last path segment without its extension. For a file, its directories follow.
    """
    segments = _PATH_SUFFIX.sub("", unquote(urlsplit(page.url).path) if page.site else "").split(
        "/"
    )
    indexed_segments = (
        filter(None, reversed(segments)) if page.url.startswith(FILE_SCHEME) else segments[-1:]
    )
    return " ".join(" | ".join(indexed_segments).split())[:_MAX_URL_TEXT_LENGTH]


def analyze_pages(
    pages: list[Page], expected_languages: Sequence[str] | None = None
) -> PageAnalysis:
    """Analyze `pages` as one batch.

    `expected_languages` comes from `detect_collection_languages`. If it is None, the languages are
    detected from `pages`.
    """
    texts = [
        "\n".join(
            [
                format_title_line(page),
                page.text,
                page.description,
                *page.secondary_texts,
                _extract_url_text(page),
                *page.placement.link_texts,
            ]
        )
        for page in pages
    ]
    analysis = analyze_texts(
        texts, [page.language for page in pages], compute_index_terms, expected_languages
    )
    line_ends = np.flatnonzero(np.frombuffer(analysis.text, np.uint8) == ord("\n"))
    line_bounds = line_ends.searchsorted(analysis.text_bounds)
    title_lines = line_bounds[:-1]
    side_counts: Array = np.array([len(page.secondary_texts) for page in pages], np.int64)
    link_counts: Array = np.array([len(page.placement.link_texts) for page in pages], np.int64)
    last_own_lines = line_bounds[1:] - 2 - link_counts
    description_lines = last_own_lines - side_counts
    section_lines = [
        title_index + 1 + section.line
        for page, title_index in zip(pages, title_lines.tolist(), strict=True)
        for section in page.sections
    ]

    zones = np.full(len(line_ends), Zone.BODY, np.uint8)
    zones[concatenate_ranges(description_lines, last_own_lines + 1)] = Zone.SIDE_TEXT
    zones[last_own_lines + 1] = Zone.URL
    zones[concatenate_ranges(last_own_lines + 2, line_bounds[1:])] = Zone.LINK_TEXT
    zones[description_lines] = Zone.DESCRIPTION
    zones[title_lines] = Zone.TITLE
    levels = np.array([section.level for page in pages for section in page.sections], int)
    zones[np.array(section_lines, int)[levels != PAGE_LEVEL]] = Zone.HEADING
    return PageAnalysis(
        pages=pages,
        analysis=analysis,
        line_ends=line_ends,
        first_tokens=np.concatenate([[0], analysis.tokens.starts.searchsorted(line_ends)]),
        line_zones=zones,
        title_lines=title_lines,
        last_body_lines=description_lines - 1,
        last_own_lines=last_own_lines,
        section_lines=np.array(section_lines, np.int64),
    )


def sample_fingerprints(fingerprints: Sequence[int] | Array) -> list[int]:
    """Return the lowest _SAMPLE_PAGE_COUNT `fingerprints`: a deterministic and stable sample."""
    return list(np.sort(np.asarray(fingerprints, np.int64))[:_SAMPLE_PAGE_COUNT].tolist())


def detect_collection_languages(sample: Iterable[Page]) -> list[str]:
    """Return the languages of the pages in `sample`, most frequent first.

    They are the candidates for pages that are too short for language detection.
    """
    pages = list(sample)
    texts = [f"{page.title}\n{page.text[:_SAMPLE_TEXT_LENGTH]}" for page in pages]
    return analyze_texts(
        texts, [page.language for page in pages], lambda words, _: words
    ).expected_languages


def iter_page_batches(pages: Iterable[Page]) -> Iterator[list[Page]]:
    """Yield `pages` in batches that are large enough to vectorize, and bounded in memory."""
    batch: list[Page] = []
    character_count = 0
    for page in pages:
        batch.append(page)
        character_count += len(page.text)
        if character_count >= _BATCH_CHARACTERS or len(batch) >= _BATCH_PAGES:
            yield batch
            batch, character_count = [], 0
    if batch:
        yield batch
